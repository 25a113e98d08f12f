#include "model/table.h"

#include "base/search.h"

#include <stdlib.h>

Table *table_new(const TableType *type)
{
    Table *table = allocate(sizeof *table);
    *table = (Table){.references = 1, .type = type};
    return table;
}

Table *table_unchanged(const Table *before)
{
    Table *table = table_new(before->type);
    table->rows = before->rows;
    table->rows_owner = table_retain(before->rows_owner != NULL ? before->rows_owner : before);
    return table;
}

static void release_rows(const Table *table)
{
    for (size_t index = 0; index < table->rows.count; index++) {
        table_prefetch_after(table, index);
        row_release(table->rows.items[index]);
    }
    free(table->rows.items);
}

const Table *table_retain(const Table *table)
{
    if (table != NULL) {
        atomic_fetch_add_explicit(&((Table *)table)->references, 1, memory_order_relaxed);
    }
    return table;
}

void table_release(const Table *table)
{
    Table *owned = (Table *)table;
    if (table == NULL || atomic_fetch_sub(&owned->references, 1) != 1) {
        return;
    }
    if (table->rows_owner != NULL) {
        table_release(table->rows_owner);
    } else {
        release_rows(table);
    }
    free(owned);
}

Row *table_append(Table *table)
{
    Row *row = row_new(table->type, (Key){.major = table->rows.count});
    ARRAY_PUSH(&table->rows, row);
    return row;
}

static bool is_below(const void *row, const void *key)
{
    return key_compare((*(const Row *const *)row)->key, *(const Key *)key) < 0;
}

size_t table_lower_bound(const Table *table, Key key)
{
    return table != NULL
               ? count_before(table->rows.items, table->rows.count, sizeof(Row *), &key, is_below)
               : 0;
}

const Row *table_find(const Table *table, Key key)
{
    const size_t index = table_lower_bound(table, key);
    if (index == table_count(table) || !key_equals(table->rows.items[index]->key, key)) {
        return NULL;
    }
    return table->rows.items[index];
}

const Row *table_find_last(const Table *table, uint64_t major)
{
    const size_t after = table_lower_bound(table, (Key){major + 1});
    const Row *row = after > 0 ? table->rows.items[after - 1] : NULL;
    return row != NULL && row->key.major == major ? row : NULL;
}
