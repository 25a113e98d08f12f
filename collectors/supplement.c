#include "collectors/supplement.h"

#include "base/key_map_sweep.h"

#include <stdlib.h>

Row *supplement_row(Supplement *supplement, Key key)
{
    Row *row = key_map_get(&supplement->rows, key);
    if (row == NULL) {
        row = row_new(supplement->columns.table, key);
        key_map_put(&supplement->rows, key, row);
    }
    return row;
}

static void release(void *row)
{
    row_release(row);
}

void supplement_clear(Supplement *supplement)
{
    key_map_free(&supplement->rows, release);
}

void supplement_free(Supplement *supplement)
{
    supplement_clear(supplement);
    free(supplement->joined.items);
}

static void join_row(Draft *draft, const ColumnRange *columns, const Row *row, const Row *values)
{
    Row *joined = NULL;
    for (ColumnId column = columns->first; column <= columns->last; column++) {
        if (!row_cell_equals(joined != NULL ? joined : row, values, column)) {
            joined = joined != NULL ? joined : draft_row(draft, columns->table, row->key);
            row_copy_cell(joined, values, column);
        }
    }
}

static void blank_dropped_rows(Supplement *supplement, Draft *draft)
{
    const ColumnRange *columns = &supplement->columns;
    const Row *blank = row_new(columns->table, (Key){});
    while (supplement->joined.count > 0) {
        const Key key = supplement->joined.items[--supplement->joined.count];
        const Row *row = key_map_get(&supplement->rows, key) == NULL
                             ? draft_peek(draft, columns->table, key)
                             : NULL;
        if (row != NULL) {
            join_row(draft, columns, row, blank);
        }
    }
    row_release(blank);
}

void supplement_join(Supplement *supplement, Draft *draft)
{
    const ColumnRange *columns = &supplement->columns;
    if (supplement->rows.count + supplement->joined.count == 0 ||
        !draft_has(draft, columns->table)) {
        return;
    }
    blank_dropped_rows(supplement, draft);
    KeyMapSweep sweep = {&supplement->rows};
    for (const Row *values; (values = key_map_sweep_next(&sweep)) != NULL;) {
        const Row *row = draft_peek(draft, columns->table, values->key);
        if (row != NULL) {
            join_row(draft, columns, row, values);
            ARRAY_PUSH(&supplement->joined, values->key);
        } else {
            row_release(key_map_sweep_remove(&sweep));
        }
    }
}
