// One row of raw values. It is filled once, then shared unchanged between snapshots and threads.
#pragma once

#include "base/key_map.h"
#include "base/span.h"
#include "schema/schema.h"

#include <stdatomic.h>

typedef struct Text Text;

typedef union Cell {
    uint64_t number;
    double real;
    Text *text;
    Table *rows;
} Cell;

struct Row {
    atomic_uint references;
    const TableType *type;
    Key key;
    uint64_t known[MAX_COLUMNS / 64];
    Cell cells[]; // zero where unknown
};

// Every cell of a new row is unknown.
Row *row_new(const TableType *type, Key key);
Row *row_copy(const Row *row);
// A copy in the caller's row_bytes(), which holds no references and so must not outlive `row`.
void row_copy_shallow(Row *copy, const Row *row);
// Both take NULL.
static inline const Row *row_retain(const Row *row)
{
    if (row != NULL) {
        atomic_fetch_add_explicit(&((Row *)row)->references, 1, memory_order_relaxed);
    }
    return row;
}

void row_free(Row *row); // only for row_release
static inline void row_release(const Row *row)
{
    if (row != NULL && atomic_fetch_sub(&((Row *)row)->references, 1) == 1) {
        row_free((Row *)row);
    }
}

// For a collector that keeps a row between snapshots: makes it safe to write to, by replacing it
// with a copy if a snapshot shares it.
Row *row_edit(Row **kept);
// Fills neighbouring columns of such a row, unless they hold these numbers. True if it did.
bool row_update_many(Row **kept, ColumnId first, const uint64_t numbers[], size_t count);

bool row_equals(const Row *left, const Row *right);
// For sorting an array of pointers to rows by key.
int row_pointers_compare(const void *left, const void *right);
bool row_cell_equals(const Row *left, const Row *right, ColumnId column);

static inline size_t row_bytes(const TableType *type)
{
    return sizeof(Row) + type->column_count * sizeof(Cell);
}

// Rows lie all over the heap, and a walk through many spends most of its time waiting for them,
// unless it asks for each so many steps early.
enum { PREFETCH_DISTANCE = 8, CACHE_LINE_BYTES = 64 };

// The type is given, since the row's own would have to be waited for. Takes a NULL row.
static inline void row_prefetch(const Row *row, const TableType *type)
{
    for (size_t offset = 0; row != NULL && offset < row_bytes(type); offset += CACHE_LINE_BYTES) {
        __builtin_prefetch((const char *)row + offset);
    }
}

// A NULL row knows nothing.
static inline bool row_knows(const Row *row, ColumnId column)
{
    return row != NULL && (row->known[column / 64] >> column % 64 & 1) != 0;
}

static inline ColumnSet row_known_among(const Row *row, ColumnSet columns)
{
    for (size_t word = 0; word < LENGTH_OF(columns.words); word++) {
        columns.words[word] &= row->known[word];
    }
    return columns;
}

// These give 0 or NULL where the cell is unknown: ask row_knows where that matters.
static inline uint64_t row_number(const Row *row, ColumnId column)
{
    return row_knows(row, column) ? row->cells[column].number : 0;
}

static inline int64_t row_signed(const Row *row, ColumnId column)
{
    return (int64_t)row_number(row, column);
}

const char *row_text(const Row *row, ColumnId column);
const Table *row_children(const Row *row, ColumnId column);

static inline void row_set(Row *row, ColumnId column, uint64_t number)
{
    row->cells[column].number = number;
    row->known[column / 64] |= (uint64_t)1 << column % 64;
}

static inline void row_set_signed(Row *row, ColumnId column, int64_t number)
{
    row_set(row, column, (uint64_t)number);
}

// Adds to the cell, which counts as 0 while it is unknown.
static inline void row_add(Row *row, ColumnId column, uint64_t number)
{
    row_set(row, column, row_number(row, column) + number);
}

// NAN makes the cell unknown.
void row_set_real(Row *row, ColumnId column, double real);
// Copies the text, up to its first NUL.
void row_set_text(Row *row, ColumnId column, Span text);
// The same, but shares the text of `like` where that is equal. `like` may be NULL.
void row_set_text_like(Row *row, ColumnId column, Span text, const Row *like);
// NULL makes the cell unknown.
void row_set_string(Row *row, ColumnId column, const char *string);
// Takes over the caller's reference to `children`.
void row_set_children(Row *row, ColumnId column, Table *children);
// Fills `count` neighbouring columns.
void row_set_many(Row *row, ColumnId first, const uint64_t numbers[], size_t count);
// Shares one cell of another row with the same columns, known or not.
void row_copy_cell(Row *row, const Row *source, ColumnId column);
void row_forget(Row *row, ColumnId column);
