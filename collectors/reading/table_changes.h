// The rows in which two readings of a table differ. Those that they share are not touched.
#pragma once

#include "model/table.h"

// Start with {before, now}. Either may be NULL, which is an empty table.
typedef struct TableChanges {
    const Table *before;
    const Table *now;
    size_t before_index;
    size_t now_index;
} TableChanges;

typedef struct RowChange {
    const Row *before; // NULL for a new row
    const Row *now;    // NULL for one that is gone
} RowChange;

// In the order of the keys. False at the end.
bool table_changes_take(TableChanges *changes, RowChange *change);

// Makes `*kept` a reference to `table`, to compare the next reading with.
void table_keep(const Table **kept, const Table *table);
