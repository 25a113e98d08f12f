// Columns that a collector has for the rows of a table that another one makes, such as the
// frequency of a CPU. It keeps them in rows of its own, under the same keys, and the sampler joins
// the two. So it can neither add a row nor touch other columns, and what it drops becomes unknown.
#pragma once

#include "model/draft.h"

typedef struct ColumnRange {
    const TableType *table;
    ColumnId first;
    ColumnId last;
} ColumnRange;

// It starts zeroed but for its columns.
typedef struct Supplement {
    ColumnRange columns;
    KeyMap rows;
    ARRAY_OF(Key) joined; // the rows of the table that may still hold values
} Supplement;

// Blank at first. It lasts until the supplement is cleared, or the table lacks that key.
Row *supplement_row(Supplement *supplement, Key key);
void supplement_clear(Supplement *supplement);

// For the sampler.
void supplement_join(Supplement *supplement, Draft *draft);
void supplement_free(Supplement *supplement);
