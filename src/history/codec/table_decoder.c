#include "history/codec/table_decoder.h"

#include <stdlib.h>

// Rows that are being filled. For a table that is only being skipped there are none, but a count.
typedef struct Block {
    Row **rows;
    size_t count;
    bool is_new; // a row's base is then its neighbour, and otherwise the row as it stands
} Block;

// A name whose kind or unit differs means something else, and a wrong value is worse than none.
// The search begins at its place in the recording, where it nearly always is.
static ColumnId find_column(const TableType *type, size_t place, Span name, uint64_t kind,
                            uint64_t unit)
{
    for (size_t step = 0; type != NULL && kind != ROWS && step < type->column_count; step++) {
        const ColumnId id = (ColumnId)((place + step) % type->column_count);
        const Column *column = &type->columns[id];
        if (column->kind == kind && column->unit == unit && span_equals(name, column->name)) {
            return id;
        }
    }
    return NO_SUCH_COLUMN;
}

void table_decoder_free(TableDecoder *decoder)
{
    free(decoder->removed_at.items);
    free(decoder->changed_at.items);
    free(decoder->changed.items);
    free(decoder->added.items);
}

RecordedTable table_take_declaration(Wire *wire, TableSet skipped)
{
    const TableType *type = table_named(wire_take_text(wire));
    const bool is_taken =
        type != NULL && table_is_recorded(type) && (skipped & table_bit(type)) == 0;
    RecordedTable recorded = {
        .type = is_taken ? type : NULL,
        .column_count = (size_t)wire_take_at_most(wire, MAX_RECORDED_COLUMNS),
    };
    recorded.columns = allocate_zeroed(recorded.column_count, sizeof *recorded.columns);
    for (size_t index = 0; index < recorded.column_count; index++) {
        const Span name = wire_take_text(wire);
        const uint64_t kind = wire_take(wire);
        const uint64_t unit = wire_take(wire);
        recorded.columns[index] =
            (RecordedColumn){find_column(recorded.type, index, name, kind, unit),
                             kind <= ROWS ? (ColumnKind)kind : LABEL};
    }
    return recorded;
}

// Both column walks work on a copy of the wire, which the compiler can keep in registers.
static void skip_column(Wire *source, bool is_text, size_t row_count)
{
    Wire wire = *source;
    for (size_t index = 0; index < row_count; index++) {
        if (wire_take(&wire) != CELL_LITERAL) {
            continue;
        }
        if (is_text) {
            wire_take_text(&wire);
        } else {
            wire_take(&wire);
        }
    }
    *source = wire;
}

static void take_text(Wire *wire, uint64_t token, Row *row, ColumnId column)
{
    if (token == CELL_LITERAL) {
        row_set_text(row, column, wire_take_text(wire));
    } else {
        wire_break(wire);
    }
}

static void take_number(Wire *wire, uint64_t token, RecordedColumn column, uint64_t from, Row *row)
{
    const Cell cell = {token == CELL_LITERAL ? wire_take(wire)
                                             : from + unzigzag(token - CELL_LITERAL)};
    if (column.kind == REAL) {
        row_set_real(row, column.id, cell.real);
    } else {
        row_set(row, column.id, cell.number);
    }
}

static void take_column(Wire *source, RecordedColumn column, Block block)
{
    Wire wire = *source;
    const Row *neighbour = NULL;
    for (size_t index = 0; index < block.count; index++) {
        Row *row = block.rows[index];
        const uint64_t token = wire_take(&wire);
        if (token == CELL_SAME) {
            if (row_knows(neighbour, column.id)) {
                row_copy_cell(row, neighbour, column.id);
            }
        } else if (token == CELL_UNKNOWN) {
            row_forget(row, column.id);
        } else if (column.kind == TEXT) {
            take_text(&wire, token, row, column.id);
        } else {
            const uint64_t from =
                block.is_new ? row_number(neighbour, column.id) : row->cells[column.id].number;
            take_number(&wire, token, column, from, row);
        }
        neighbour = block.is_new ? row : NULL;
    }
    *source = wire;
}

static void take_cells(Wire *wire, const RecordedTable *recorded, Block block)
{
    const Span bitmap =
        wire_take_bytes(wire, block.count > 0 ? (recorded->column_count + 7) / 8 : 0);
    for (size_t byte = 0; byte < bitmap.length; byte++) {
        for (unsigned bits = (uint8_t)bitmap.bytes[byte]; bits != 0; bits &= bits - 1) {
            const size_t index = 8 * byte + (size_t)__builtin_ctz(bits);
            if (index >= recorded->column_count || wire->is_broken) {
                return;
            }
            const RecordedColumn column = recorded->columns[index];
            if (block.rows == NULL || column.id == NO_SUCH_COLUMN) {
                skip_column(wire, column.kind == TEXT, block.count);
            } else {
                take_column(wire, column, block);
            }
        }
    }
}

static size_t skip_list(Wire *wire, size_t numbers_per_item)
{
    const size_t count = wire_take_count(wire);
    for (size_t index = 0; index < count * numbers_per_item; index++) {
        wire_take(wire);
    }
    return count;
}

static void skip_table(Wire *wire, const RecordedTable *recorded)
{
    skip_list(wire, 1);
    take_cells(wire, recorded, (Block){.count = skip_list(wire, 1)});
    take_cells(wire, recorded, (Block){.count = skip_list(wire, 2)});
}

// They lie below `limit`.
static void take_indices(Wire *wire, size_t limit, RowIndices *indices)
{
    const size_t count = (size_t)wire_take_at_most(wire, limit);
    ARRAY_RESERVE(indices, count);
    indices->count = 0;
    for (size_t next = 0; indices->count < count; next++) {
        next += (size_t)wire_take_at_most(wire, limit);
        if (next >= limit) {
            wire_break(wire);
            break;
        }
        indices->items[indices->count++] = next;
    }
}

static Block copy_changed_rows(TableDecoder *decoder, const Table *before)
{
    const RowIndices *changed_at = &decoder->changed_at;
    const Block block = {ARRAY_RESERVE(&decoder->changed, changed_at->count), changed_at->count};
    for (size_t index = 0; index < block.count; index++) {
        block.rows[index] = row_copy(before->rows.items[changed_at->items[index]]);
    }
    return block;
}

static Block take_new_rows(TableDecoder *decoder, Wire *wire, const TableType *type,
                           size_t most_bytes)
{
    const size_t count = wire_take_count(wire);
    Block block = {.is_new = true};
    if (count > 0 && count > most_bytes / row_bytes(type)) {
        wire_break(wire);
        return block;
    }
    block.rows = ARRAY_RESERVE(&decoder->added, count);
    for (Key last = {}; block.count < count && !wire->is_broken; block.count++) {
        Key key = {.major = last.major + wire_take(wire)};
        key.minor = wire_take_change(wire, last.minor);
        if (block.count > 0 && key_compare(last, key) >= 0) {
            wire_break(wire);
        }
        block.rows[block.count] = row_new(type, key);
        last = key;
    }
    return block;
}

static size_t index_at(const RowIndices *indices, size_t place)
{
    return place < indices->count ? indices->items[place] : SIZE_MAX;
}

// Fills `table` with the rows of `before` that stay, as they are now.
static void keep_rows(const TableDecoder *decoder, Table *table, const Table *before)
{
    size_t removals = 0;
    size_t changes = 0;
    size_t next_removal = index_at(&decoder->removed_at, 0);
    size_t next_change = index_at(&decoder->changed_at, 0);
    const Row **kept = table->rows.items;
    for (size_t index = 0, count = table_count(before); index < count; index++) {
        const Row *row = before->rows.items[index];
        if (index == next_change) {
            row = decoder->changed.items[changes];
            next_change = index_at(&decoder->changed_at, ++changes);
        } else {
            table_prefetch_after(before, index);
            row_retain(row);
        }
        if (index == next_removal) {
            row_release(row);
            next_removal = index_at(&decoder->removed_at, ++removals);
        } else {
            *kept++ = row;
        }
    }
    table->rows.count = table_count(before) - removals;
}

// Merges from the end, where new tasks mostly belong. False if a key is there twice.
static bool insert_rows(Table *table, const Block *added)
{
    const Row **rows = table->rows.items;
    size_t kept = table->rows.count;
    table->rows.count += added->count;
    bool is_distinct = true;
    for (size_t left = added->count; left > 0;) {
        const int order =
            kept > 0 ? key_compare(rows[kept - 1]->key, added->rows[left - 1]->key) : -1;
        const size_t place = kept + left - 1;
        rows[place] = order > 0 ? rows[--kept] : added->rows[--left];
        is_distinct &= order != 0;
    }
    return is_distinct;
}

static Table *table_after(const TableDecoder *decoder, Wire *wire, const TableType *type,
                          const Table *before, const Block *added)
{
    if (before != NULL &&
        decoder->removed_at.count + decoder->changed_at.count + added->count == 0) {
        return table_unchanged(before);
    }
    Table *table = table_new(type);
    ARRAY_RESERVE(&table->rows, table_count(before) - decoder->removed_at.count + added->count);
    keep_rows(decoder, table, before);
    if (!insert_rows(table, added)) {
        wire_break(wire);
    }
    return table;
}

Table *table_decode(TableDecoder *decoder, Wire *wire, const RecordedTable *recorded,
                    const Table *before, size_t *allowed_bytes)
{
    const TableType *type = recorded->type;
    if (type == NULL) {
        skip_table(wire, recorded);
        return NULL;
    }
    take_indices(wire, table_count(before), &decoder->removed_at);
    take_indices(wire, table_count(before), &decoder->changed_at);
    take_cells(wire, recorded, copy_changed_rows(decoder, before));
    const Block added = take_new_rows(decoder, wire, type, *allowed_bytes);
    take_cells(wire, recorded, added);

    Table *table = table_after(decoder, wire, type, before, &added);
    const size_t bytes = table->rows.count * row_bytes(type);
    if (bytes > *allowed_bytes) {
        wire_break(wire);
    } else {
        *allowed_bytes -= bytes;
    }
    return table;
}

void table_share_rows(Table *table, const Table *before)
{
    size_t next = 0;
    for (size_t index = 0; before != NULL && index < table->rows.count; index++) {
        const Row *row = table->rows.items[index];
        while (next < before->rows.count &&
               key_compare(before->rows.items[next]->key, row->key) < 0) {
            next++;
        }
        const Row *old = next < before->rows.count ? before->rows.items[next] : NULL;
        if (old != NULL && key_equals(old->key, row->key) && row_equals(old, row)) {
            table->rows.items[index] = row_retain(old);
            row_release(row);
        }
    }
}
