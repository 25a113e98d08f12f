#include "history/codec/table_encoder.h"

#include "base/wire.h"

#include <stdlib.h>
#include <sys/param.h>

static_assert(TEXT == 5 && RAW_NANOSECONDS == 14,
              "recordings hold the numbers of kinds and raw units: add new ones at the end");

enum { PREFETCH_ROWS = 8, CACHE_LINE_BYTES = 64 };

void table_encoder_free(TableEncoder *encoder)
{
    free(encoder->removed_at.items);
    free(encoder->changed_at.items);
    free(encoder->changed.items);
    free(encoder->added.items);
}

void table_declare(Buffer *out, const TableType *type)
{
    wire_put_text(out, span_of(type->name));
    wire_put(out, type->column_count);
    for (ColumnId column = 0; column < type->column_count; column++) {
        wire_put_text(out, span_of(type->columns[column].name));
        wire_put(out, type->columns[column].kind);
        wire_put(out, type->columns[column].unit);
    }
}

static void note_added(TableEncoder *encoder, const Row *row)
{
    // Neighbours are alike: threads of one process, partitions of one disk.
    const size_t count = encoder->added.count;
    const Row *neighbour = count > 0 ? encoder->added.items[count - 1].row : NULL;
    ARRAY_PUSH(&encoder->added, (RowPair){neighbour, row});
}

// Rows lie all over the heap, and waiting for them is most of the work.
static void prefetch_row(const Row *row, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES) {
        __builtin_prefetch((const char *)row + offset);
    }
}

static size_t count_shared(const Row *const *old, const Row *const *rows, size_t most)
{
    size_t count = 0;
    while (count < most && old[count] == rows[count]) {
        count++;
    }
    return count;
}

static void compare_tables(TableEncoder *encoder, const Table *before, const Table *now)
{
    encoder->removed_at.count = encoder->changed_at.count = 0;
    encoder->changed.count = encoder->added.count = 0;
    const size_t old_count = table_count(before);
    ARRAY_RESERVE(&encoder->added, before == NULL ? now->rows.count : 0);
    const size_t bytes = row_bytes(now->type);
    size_t old_index = 0;
    size_t index = 0;
    while (old_index < old_count && index < now->rows.count) {
        const size_t shared = count_shared(before->rows.items + old_index, now->rows.items + index,
                                           MIN(old_count - old_index, now->rows.count - index));
        old_index += shared;
        index += shared;
        if (shared > 0) {
            continue;
        }
        const Row *old = before->rows.items[old_index];
        const Row *row = now->rows.items[index];
        prefetch_row(old, bytes);
        prefetch_row(row, bytes);
        const int order = key_compare(old->key, row->key);
        if (order < 0) {
            ARRAY_PUSH(&encoder->removed_at, old_index);
        } else if (order > 0) {
            note_added(encoder, row);
        } else {
            ARRAY_PUSH(&encoder->changed_at, old_index);
            ARRAY_PUSH(&encoder->changed, (RowPair){old, row});
        }
        old_index += order <= 0;
        index += order >= 0;
    }
    for (; old_index < old_count; old_index++) {
        ARRAY_PUSH(&encoder->removed_at, old_index);
    }
    for (; index < now->rows.count; index++) {
        note_added(encoder, now->rows.items[index]);
    }
}

static void put_indices(Buffer *out, const RowIndices *indices)
{
    wire_put(out, indices->count);
    size_t next = 0;
    for (size_t place = 0; place < indices->count; place++) {
        wire_put(out, indices->items[place] - next);
        next = indices->items[place] + 1;
    }
}

static void put_keys(Buffer *out, const RowPairs *added)
{
    wire_put(out, added->count);
    Key last = {};
    for (size_t index = 0; index < added->count; index++) {
        const Key key = added->items[index].row->key;
        wire_put(out, key.major - last.major);
        wire_put_change(out, last.minor, key.minor);
        last = key;
    }
}

static void put_number(Buffer *out, RowPair pair, ColumnId column)
{
    const uint64_t number = row_number(pair.row, column);
    const uint64_t change = zigzag(number - row_number(pair.base, column));
    if (change == 0 && row_knows(pair.base, column)) {
        wire_put(out, CELL_SAME);
    } else if (change == 0 || change > INT64_MAX) {
        wire_put(out, CELL_LITERAL);
        wire_put(out, number);
    } else {
        wire_put(out, CELL_LITERAL + change);
    }
}

static void put_text(Buffer *out, RowPair pair, ColumnId column, bool only_first_word)
{
    if (pair.base != NULL && row_cell_equals(pair.base, pair.row, column)) {
        wire_put(out, CELL_SAME);
        return;
    }
    const char *text = row_text(pair.row, column);
    wire_put(out, CELL_LITERAL);
    wire_put_text(out, (Span){text, strcspn(text, only_first_word ? " \t\n" : "")});
}

static void put_column(const TableEncoder *encoder, Buffer *out, const RowPairs *pairs,
                       ColumnId column)
{
    const Column *declared = &pairs->items[0].row->type->columns[column];
    const bool only_first_word = encoder->omits_arguments && strcmp(declared->name, "command") == 0;
    for (size_t index = 0; index < pairs->count; index++) {
        const RowPair pair = pairs->items[index];
        if (index + PREFETCH_ROWS < pairs->count) {
            __builtin_prefetch(pairs->items[index + PREFETCH_ROWS].row->known);
            __builtin_prefetch(&pairs->items[index + PREFETCH_ROWS].row->cells[column]);
        }
        if (!row_knows(pair.row, column)) {
            wire_put(out, row_knows(pair.base, column) ? CELL_UNKNOWN : CELL_SAME);
        } else if (declared->kind == TEXT) {
            put_text(out, pair, column, only_first_word);
        } else {
            put_number(out, pair, column);
        }
    }
}

// Leaves `differs` non-zero for each column in which some row may differ from its base.
static void find_differences(const RowPairs *pairs, uint64_t differs[MAX_COLUMNS])
{
    const ColumnId column_count = pairs->items[0].row->type->column_count;
    uint64_t known_differs[MAX_COLUMNS / 64] = {};
    for (size_t index = 0; index < pairs->count; index++) {
        const Row *base = pairs->items[index].base;
        const Row *row = pairs->items[index].row;
        for (size_t word = 0; word < LENGTH_OF(known_differs); word++) {
            known_differs[word] |= row->known[word] ^ (base != NULL ? base->known[word] : 0);
        }
        for (ColumnId column = 0; base != NULL && column < column_count; column++) {
            differs[column] |= row->cells[column].number ^ base->cells[column].number;
        }
    }
    for (ColumnId column = 0; column < column_count; column++) {
        differs[column] |= known_differs[column / 64] >> column % 64 & 1;
    }
}

// Column by column, because that is where the likeness lies for the compressor to find.
static void put_cells(const TableEncoder *encoder, Buffer *out, const RowPairs *pairs)
{
    if (pairs->count == 0) {
        return;
    }
    const TableType *type = pairs->items[0].row->type;
    uint64_t differs[MAX_COLUMNS] = {};
    find_differences(pairs, differs);
    const size_t bitmap_at = out->length;
    buffer_append_repeated(out, 0, (type->column_count + 7U) / 8);
    for (ColumnId column = 0; column < type->column_count; column++) {
        if (differs[column] != 0 && type->columns[column].kind != ROWS) {
            ((uint8_t *)out->bytes)[bitmap_at + column / 8] |= (uint8_t)(1 << column % 8);
            put_column(encoder, out, pairs, column);
        }
    }
}

void table_encode(TableEncoder *encoder, Buffer *out, const Table *before, const Table *now)
{
    compare_tables(encoder, before, now);
    put_indices(out, &encoder->removed_at);
    put_indices(out, &encoder->changed_at);
    put_cells(encoder, out, &encoder->changed);
    put_keys(out, &encoder->added);
    put_cells(encoder, out, &encoder->added);
}
