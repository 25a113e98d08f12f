#include "collectors/probes/ranking.h"

#include <stdlib.h>

void ranking_results(RankedRows *rows, const TableType *type, ColumnId column,
                     ProbeResults *results)
{
    for (size_t index = 0; !results->is_preview && index < rows->count; index++) {
        Row *row = rows->items[index];
        row->key = (Key){~row_number(row, column), row->key.major};
    }
    ARRAY_SORT(rows, row_pointers_compare);
    Table *table = probe_results_table(results, type);
    for (size_t index = 0; index < rows->count; index++) {
        Row *row = rows->items[index];
        const Key last = index > 0 ? rows->items[index - 1]->key : (Key){};
        if (!results->is_preview) {
            row->key = (Key){index};
        } else if (index > 0 && key_compare(row->key, last) <= 0) {
            row->key = (Key){last.major, last.minor + 1}; // No table holds a key twice.
        }
        ARRAY_PUSH(&table->rows, row);
    }
    free(rows->items);
}
