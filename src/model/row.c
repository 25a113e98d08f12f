#include "model/row.h"

#include "model/table.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

struct Text {
    atomic_uint references;
    char string[];
};

static ColumnKind kind_of(const Row *row, ColumnId column)
{
    return row->type->columns[column].kind;
}

static void retain_cell(ColumnKind kind, Cell cell)
{
    if (kind == TEXT && cell.text != NULL) {
        atomic_fetch_add_explicit(&cell.text->references, 1, memory_order_relaxed);
    } else if (kind == ROWS) {
        table_retain(cell.rows);
    }
}

static void release_cell(ColumnKind kind, Cell cell)
{
    if (kind == TEXT && cell.text != NULL && atomic_fetch_sub(&cell.text->references, 1) == 1) {
        free(cell.text);
    } else if (kind == ROWS) {
        table_release(cell.rows);
    }
}

Row *row_new(const TableType *type, Key key)
{
    Row *row = allocate_zeroed(1, row_bytes(type));
    atomic_init(&row->references, 1);
    row->type = type;
    row->key = key;
    return row;
}

// Member by member, since another thread may be changing the count of references.
void row_copy_shallow(Row *copy, const Row *row)
{
    atomic_init(&copy->references, 1);
    copy->type = row->type;
    copy->key = row->key;
    memcpy(copy->known, row->known, sizeof row->known);
    memcpy(copy->cells, row->cells, row->type->column_count * sizeof(Cell));
}

Row *row_copy(const Row *row)
{
    const TableType *type = row->type;
    Row *copy = allocate(row_bytes(type));
    row_copy_shallow(copy, row);
    ColumnSet rest = row_known_among(row, type->references);
    for (ColumnId column; column_set_take(&rest, &column);) {
        retain_cell(type->columns[column].kind, copy->cells[column]);
    }
    return copy;
}

void row_free(Row *row)
{
    ColumnSet rest = row_known_among(row, row->type->references);
    for (ColumnId column; column_set_take(&rest, &column);) {
        release_cell(kind_of(row, column), row->cells[column]);
    }
    free(row);
}

Row *row_edit(Row **kept)
{
    if (atomic_load(&(*kept)->references) > 1) {
        Row *copy = row_copy(*kept);
        row_release(*kept);
        *kept = copy;
    }
    return *kept;
}

bool row_update_many(Row **kept, ColumnId first, const uint64_t numbers[], size_t count)
{
    assert(*kept != NULL);
    for (size_t index = 0; index < count; index++) {
        const ColumnId column = (ColumnId)(first + index);
        if (!row_knows(*kept, column) || (*kept)->cells[column].number != numbers[index]) {
            row_set_many(row_edit(kept), first, numbers, count);
            return true;
        }
    }
    return false;
}

bool row_cell_equals(const Row *left, const Row *right, ColumnId column)
{
    const bool known = row_knows(left, column);
    if (known != row_knows(right, column)) {
        return false;
    }
    if (!known || left->cells[column].number == right->cells[column].number) {
        return true;
    }
    return kind_of(left, column) == TEXT &&
           strcmp(left->cells[column].text->string, right->cells[column].text->string) == 0;
}

int row_pointers_compare(const void *left, const void *right)
{
    return key_compare((*(const Row *const *)left)->key, (*(const Row *const *)right)->key);
}

bool row_equals(const Row *left, const Row *right)
{
    if (memcmp(left->known, right->known, sizeof left->known) != 0) {
        return false;
    }
    for (ColumnId column = 0; column < left->type->column_count; column++) {
        if (left->cells[column].number != right->cells[column].number &&
            !row_cell_equals(left, right, column)) {
            return false;
        }
    }
    return true;
}

const char *row_text(const Row *row, ColumnId column)
{
    return row_knows(row, column) ? row->cells[column].text->string : NULL;
}

const Table *row_children(const Row *row, ColumnId column)
{
    return row_knows(row, column) ? row->cells[column].rows : NULL;
}

void row_forget(Row *row, ColumnId column)
{
    release_cell(kind_of(row, column), row->cells[column]);
    row->cells[column].number = 0;
    row->known[column / 64] &= ~((uint64_t)1 << column % 64);
}

// Makes the cell known and zero, ready for a value that may be narrower than it.
static Cell *cleared_cell(Row *row, ColumnId column)
{
    row_forget(row, column);
    row_set(row, column, 0);
    return &row->cells[column];
}

void row_set_real(Row *row, ColumnId column, double real)
{
    if (isfinite(real)) {
        cleared_cell(row, column)->real = real;
    } else {
        row_forget(row, column);
    }
}

void row_set_text(Row *row, ColumnId column, Span text)
{
    text = text.length > 0 ? (Span){text.bytes, strnlen(text.bytes, text.length)} : span_of("");
    if (row_knows(row, column) && span_equals(text, row_text(row, column))) {
        return;
    }
    Text *copy = allocate(sizeof(Text) + text.length + 1);
    atomic_init(&copy->references, 1);
    memcpy(copy->string, text.bytes, text.length);
    copy->string[text.length] = '\0';
    cleared_cell(row, column)->text = copy;
}

void row_set_text_like(Row *row, ColumnId column, Span text, const Row *like)
{
    if (row_knows(like, column) && span_equals(text, row_text(like, column))) {
        row_copy_cell(row, like, column);
    } else {
        row_set_text(row, column, text);
    }
}

void row_set_string(Row *row, ColumnId column, const char *string)
{
    if (string != NULL) {
        row_set_text(row, column, span_of(string));
    } else {
        row_forget(row, column);
    }
}

void row_set_children(Row *row, ColumnId column, Table *children)
{
    cleared_cell(row, column)->rows = children;
}

void row_set_many(Row *row, ColumnId first, const uint64_t numbers[], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        row_set(row, (ColumnId)(first + index), numbers[index]);
    }
}

void row_copy_cell(Row *row, const Row *source, ColumnId column)
{
    if (!row_knows(source, column)) {
        row_forget(row, column);
        return;
    }
    const ColumnKind kind = kind_of(row, column);
    const Cell cell = source->cells[column];
    retain_cell(kind, cell);
    release_cell(kind, row->cells[column]);
    row_set(row, column, cell.number);
}
