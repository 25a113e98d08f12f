#include "collectors/probes/ranking.h"

#include <stdlib.h>

static int by_key(const void *left, const void *right)
{
    return key_compare((*(Row *const *)left)->key, (*(Row *const *)right)->key);
}

void ranking_results(RankedRows *rows, const TableType *type, ColumnId column,
                     ProbeResults *results)
{
    for (size_t index = 0; !results->is_preview && index < rows->count; index++) {
        Row *row = rows->items[index];
        row->key = (Key){~row_number(row, column), row->key.major};
    }
    ARRAY_SORT(rows, by_key);
    Table *table = probe_results_table(results, type);
    for (size_t index = 0; index < rows->count; index++) {
        Row *row = rows->items[index];
        row->key = results->is_preview ? row->key : (Key){index};
        ARRAY_PUSH(&table->rows, row);
    }
    free(rows->items);
}
