// One table as the difference from an earlier one. Only rows whose pointers differ are touched.
#pragma once

#include "base/buffer.h"
#include "history/codec/cell_token.h"
#include "model/table.h"

// A row, and the one that its cells are written relative to.
typedef struct RowPair {
    const Row *base;
    const Row *row;
} RowPair;

typedef ARRAY_OF(RowPair) RowPairs;

// What has been written of one column, for the first `row_count` rows.
typedef struct ColumnTokens {
    Buffer bytes;
    size_t row_count;
} ColumnTokens;

// It starts zeroed. The arrays are scratch space.
typedef struct TableEncoder {
    bool omits_arguments;
    RowIndices removed_at;
    RowIndices changed_at;
    RowPairs changed;
    RowPairs added;
    ColumnTokens columns[MAX_COLUMNS];
} TableEncoder;

void table_encoder_free(TableEncoder *encoder);

// The table's name and columns.
void table_declare(Buffer *out, const TableType *type);
// `before` may be NULL.
void table_encode(TableEncoder *encoder, Buffer *out, const Table *before, const Table *now);
