// The rows of one table at one time, in the order of their keys.
#pragma once

#include "model/row.h"

struct Table {
    atomic_uint references;
    const TableType *type;
    int64_t read_nanoseconds; // the uptime at which it was read
    ARRAY_OF(const Row *) rows;
    const Table *rows_owner; // set where the array is that of an earlier table
};

Table *table_new(const TableType *type);
// A later read that found the same rows, at no cost for each of them.
Table *table_unchanged(const Table *before);
// Both take NULL.
const Table *table_retain(const Table *table);
void table_release(const Table *table);

// Adds a blank row whose key is its place, for tables of finished values.
Row *table_append(Table *table);

// For a walk that needs only the keys and the counts of references.
static inline void table_prefetch_after(const Table *table, size_t index)
{
    if (index + 2 * (size_t)PREFETCH_DISTANCE < table->rows.count) {
        __builtin_prefetch(table->rows.items[index + 2 * (size_t)PREFETCH_DISTANCE], 1);
    }
}

// These take a NULL table as an empty one.
static inline size_t table_count(const Table *table)
{
    return table != NULL ? table->rows.count : 0;
}
// The index of the first row whose key is not below `key`.
size_t table_lower_bound(const Table *table, Key key);
const Row *table_find(const Table *table, Key key);
// The last row whose key begins so, such as the youngest process with a pid. NULL for none.
const Row *table_find_last(const Table *table, uint64_t major);
