// One table from its difference to an earlier one, whichever release wrote it.
#pragma once

#include "base/wire.h"
#include "history/codec/cell_token.h"
#include "model/table.h"
#include "tables/catalog.h"

enum {
    MAX_RECORDED_COLUMNS = 1024,
    NO_SUCH_COLUMN = MAX_COLUMNS,
};

typedef struct RecordedColumn {
    ColumnId id; // NO_SUCH_COLUMN where this release lacks it
    ColumnKind kind;
} RecordedColumn;

// A table as the writer declared it.
typedef struct RecordedTable {
    const TableType *type; // NULL where it is skipped, or this release lacks it
    size_t column_count;
    RecordedColumn *columns; // the caller frees them
} RecordedTable;

// Scratch space. It starts zeroed.
typedef struct TableDecoder {
    RowIndices removed_at;
    RowIndices changed_at;
    ARRAY_OF(Row *) changed;
    ARRAY_OF(Row *) added;
} TableDecoder;

void table_decoder_free(TableDecoder *decoder);

RecordedTable table_take_declaration(Wire *wire, TableSet skipped);

// Shares the unchanged rows of `before`, which may be NULL, and takes the memory of all rows off
// `*allowed_bytes`. Returns NULL for a table without a type. Check the wire afterwards.
Table *table_decode(TableDecoder *decoder, Wire *wire, const RecordedTable *recorded,
                    const Table *before, size_t *allowed_bytes);

// Swaps rows for the equal ones of `before`, since a different pointer means that a row moved.
void table_share_rows(Table *table, const Table *before);
