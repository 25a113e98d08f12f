// What only some machines have. Each takes its lines from the top of `area`, with a blank one
// below, and takes none where the machine lacks it.
#pragma once

#include "ui/tui/dashboard.h"

// A few rows, such as NUMA nodes or swap devices, without the columns that none of them knows.
void put_small_table(Area *area, Dashboard *dashboard, const TableType *table, int max_lines);
// The lines that it would take without a limit.
int small_table_lines(const Sample *sample, const TableType *table);
// Temperatures, the hottest first, then fans and power.
void put_sensors(Area *area, Dashboard *dashboard, int max_lines);
