// Writing to a row that a collector keeps and snapshots share. It is copied only if a cell changes.
#pragma once

#include "model/row.h"

static inline void row_update(Row **kept, ColumnId column, uint64_t number)
{
    if (!row_knows(*kept, column) || row_number(*kept, column) != number) {
        row_set(row_edit(kept), column, number);
    }
}

static inline void row_update_unknown(Row **kept, ColumnId column)
{
    if (row_knows(*kept, column)) {
        row_forget(row_edit(kept), column);
    }
}

// NULL makes the cell unknown.
static inline void row_update_string(Row **kept, ColumnId column, const char *string)
{
    if (string == NULL) {
        row_update_unknown(kept, column);
    } else if (!row_knows(*kept, column) || strcmp(row_text(*kept, column), string) != 0) {
        row_set_string(row_edit(kept), column, string);
    }
}
