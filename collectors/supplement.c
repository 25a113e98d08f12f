#include "collectors/supplement.h"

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

static void join_row(Draft *draft, const ColumnRange *columns, const Row *row, const Row *values)
{
    Row *joined = NULL;
    for (ColumnId column = columns->first; column <= columns->last; column++) {
        if (!row_cell_equals(row, values, column)) {
            joined = joined != NULL ? joined : draft_row(draft, columns->table, row->key);
            row_copy_cell(joined, values, column);
        }
    }
}

static void drop_rows_not_in(Supplement *supplement, const Table *table)
{
    KeyMap kept = {};
    for (size_t index = 0; index < table_count(table); index++) {
        Row *values = key_map_remove(&supplement->rows, table->rows.items[index]->key);
        if (values != NULL) {
            key_map_put(&kept, values->key, values);
        }
    }
    supplement_clear(supplement);
    supplement->rows = kept;
}

void supplement_join(Supplement *supplement, Draft *draft)
{
    const ColumnRange *columns = &supplement->columns;
    if ((supplement->rows.count == 0 && !supplement->was_joined) ||
        !draft_has(draft, columns->table)) {
        return;
    }
    const Table *table = draft_settle(draft, columns->table);
    const Row *blank = row_new(columns->table, (Key){});
    size_t matches = 0;
    for (size_t index = 0; index < table_count(table); index++) {
        const Row *row = table->rows.items[index];
        const Row *values = key_map_get(&supplement->rows, row->key);
        join_row(draft, columns, row, values != NULL ? values : blank);
        matches += values != NULL;
    }
    row_release(blank);
    supplement->was_joined = matches > 0;
    if (matches < supplement->rows.count) {
        drop_rows_not_in(supplement, table);
    }
}
