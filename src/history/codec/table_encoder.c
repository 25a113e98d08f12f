#include "history/codec/table_encoder.h"

#include "base/wire.h"

#include <stdlib.h>
#include <sys/param.h>

static_assert(TEXT == 5 && RAW_NANOSECONDS == 14,
              "recordings hold the numbers of kinds and raw units: add new ones at the end");

void table_encoder_free(TableEncoder *encoder)
{
    free(encoder->removed_at.items);
    free(encoder->changed_at.items);
    free(encoder->changed.items);
    free(encoder->added.items);
    for (size_t column = 0; column < MAX_COLUMNS; column++) {
        buffer_free(&encoder->columns[column].bytes);
    }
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
        table_prefetch_after(before, old_index);
        table_prefetch_after(now, index);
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
    if (change == 0 || change > INT64_MAX) {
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

static void put_cell(const TableEncoder *encoder, Buffer *out, RowPair pair, ColumnId column)
{
    const Column *declared = &pair.row->type->columns[column];
    if (!row_knows(pair.row, column)) {
        wire_put(out, CELL_UNKNOWN);
    } else if (declared->kind == TEXT) {
        put_text(out, pair, column,
                 encoder->omits_arguments && strcmp(declared->name, "command") == 0);
    } else {
        put_number(out, pair, column);
    }
}

// A text that is merely another copy is among them.
static ColumnSet columns_that_differ(RowPair pair)
{
    ColumnSet columns = {};
    for (size_t word = 0; word < LENGTH_OF(columns.words); word++) {
        columns.words[word] =
            pair.row->known[word] ^ (pair.base != NULL ? pair.base->known[word] : 0);
    }
    const size_t count = pair.base != NULL ? pair.row->type->column_count : 0;
    for (size_t column = 0; column < count; column++) {
        if (pair.row->cells[column].number != pair.base->cells[column].number) {
            columns.words[column / 64] |= (uint64_t)1 << column % 64;
        }
    }
    return columns;
}

static void skip_to_row(ColumnTokens *tokens, size_t index)
{
    if (tokens->row_count < index) {
        buffer_append_repeated(&tokens->bytes, CELL_SAME, index - tokens->row_count);
    }
}

// Row by row, so that each is fetched from memory once.
static void gather_columns(TableEncoder *encoder, const RowPairs *pairs, const TableType *type)
{
    for (size_t index = 0; index < pairs->count; index++) {
        if (index + PREFETCH_DISTANCE < pairs->count) {
            row_prefetch(pairs->items[index + PREFETCH_DISTANCE].base, type);
            row_prefetch(pairs->items[index + PREFETCH_DISTANCE].row, type);
        }
        ColumnSet rest = columns_that_differ(pairs->items[index]);
        for (ColumnId column; column_set_take(&rest, &column);) {
            ColumnTokens *tokens = &encoder->columns[column];
            if (type->columns[column].kind != ROWS) {
                skip_to_row(tokens, index);
                put_cell(encoder, &tokens->bytes, pairs->items[index], column);
                tokens->row_count = index + 1;
            }
        }
    }
}

// Column by column, because that is where the likeness lies for the compressor to find.
static void put_cells(TableEncoder *encoder, Buffer *out, const RowPairs *pairs)
{
    if (pairs->count == 0) {
        return;
    }
    const TableType *type = pairs->items[0].row->type;
    gather_columns(encoder, pairs, type);
    const size_t bitmap_at = out->length;
    buffer_append_repeated(out, 0, (type->column_count + 7U) / 8);
    for (ColumnId column = 0; column < type->column_count; column++) {
        ColumnTokens *tokens = &encoder->columns[column];
        if (tokens->row_count > 0) {
            ((uint8_t *)out->bytes)[bitmap_at + column / 8] |= (uint8_t)(1 << column % 8);
            skip_to_row(tokens, pairs->count);
            buffer_append(out, tokens->bytes.bytes, tokens->bytes.length);
            tokens->bytes.length = tokens->row_count = 0;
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
