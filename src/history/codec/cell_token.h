// What encoding and decoding a table have in common.
#pragma once

#include "base/allocate.h"

// Places in the earlier table, in rising order.
typedef ARRAY_OF(size_t) RowIndices;

// What stands for one cell. Any higher token is a change from the base's number.
typedef enum CellToken {
    CELL_SAME = 0,
    CELL_UNKNOWN = 1,
    CELL_LITERAL = 2,
} CellToken;
