// What only some machines have. Each takes its lines from the top of `area`, and takes none where
// the machine lacks it.
#pragma once

#include "ui/tui/widgets/list.h"

// A few rows, such as NUMA nodes or swap devices, without the columns that none of them knows.
typedef struct SmallTable {
    List list;
    const Field *order; // optional; its owner sets it
    Area rule;
} SmallTable;

void small_table_place(SmallTable *small, const TableType *table, Area *area, const Sample *sample,
                       Wants *wants, int max_lines);
void small_table_draw(const SmallTable *small, const char *title);
// The lines that it would take without a limit.
int small_table_lines(const Sample *sample, const TableType *table);

// Temperatures, the hottest first, then fans and power.
typedef struct SensorLines {
    Selection sensors;
    Area room; // of which they may need only the top
} SensorLines;

void sensor_lines_place(SensorLines *lines, Area *area, const Sample *sample, int max_lines);
void sensor_lines_draw(const SensorLines *lines);
