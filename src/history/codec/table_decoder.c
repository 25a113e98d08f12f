#include "history/codec/table_decoder.h"

#include "history/codec/cell_token.h"
#include <stdlib.h>

typedef struct Indices {
    size_t *items;
    size_t count;
} Indices;

// Rows that are being filled. For a table that is only being skipped there are none, but a count.
typedef struct Block {
    Row **rows;
    size_t count;
    bool is_new; // a row's base is then its neighbour, and otherwise the row as it stands
} Block;

// A name whose kind or unit differs means something else, and a wrong value is worse than none.
static ColumnId find_column(const TableType *type, Span name, uint64_t kind, uint64_t unit)
{
    for (ColumnId id = 0; type != NULL && kind != ROWS && id < type->column_count; id++) {
        const Column *column = &type->columns[id];
        if (column->kind == kind && column->unit == unit && span_equals(name, column->name)) {
            return id;
        }
    }
    return NO_SUCH_COLUMN;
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
            (RecordedColumn){find_column(recorded.type, name, kind, unit), kind == TEXT};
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

static void set_number(Row *row, ColumnId column, uint64_t number)
{
    if (row->type->columns[column].kind == REAL) {
        row_set_real(row, column, (Cell){.number = number}.real);
    } else {
        row_set(row, column, number);
    }
}

static void take_cell(Wire *wire, RecordedColumn column, const Row *base, Row *row)
{
    const uint64_t token = wire_take(wire);
    if (token == CELL_SAME) {
        if (base == NULL || base == row || !row_knows(base, column.id)) {
            return;
        }
        if (column.is_text) {
            row_copy_cell(row, base, column.id);
        } else {
            row_set(row, column.id, row_number(base, column.id));
        }
    } else if (token == CELL_UNKNOWN) {
        row_forget(row, column.id);
    } else if (column.is_text && token == CELL_LITERAL) {
        row_set_text(row, column.id, wire_take_text(wire));
    } else if (column.is_text) {
        wire_break(wire);
    } else if (token == CELL_LITERAL) {
        set_number(row, column.id, wire_take(wire));
    } else {
        const uint64_t from = base != NULL ? base->cells[column.id].number : 0;
        set_number(row, column.id, from + unzigzag(token - CELL_LITERAL));
    }
}

static void take_column(Wire *source, RecordedColumn column, const Block *block)
{
    if (block->rows == NULL || column.id == NO_SUCH_COLUMN) {
        skip_column(source, column.is_text, block->count);
        return;
    }
    Wire wire = *source;
    const Row *neighbour = NULL;
    for (size_t index = 0; index < block->count && !wire.is_broken; index++) {
        Row *row = block->rows[index];
        take_cell(&wire, column, block->is_new ? neighbour : row, row);
        neighbour = row;
    }
    *source = wire;
}

static void take_cells(Wire *wire, const RecordedTable *recorded, const Block *block)
{
    if (block->count == 0) {
        return;
    }
    const Span bitmap = wire_take_bytes(wire, (recorded->column_count + 7) / 8);
    for (size_t index = 0; index < recorded->column_count && !wire->is_broken; index++) {
        if (((uint8_t)bitmap.bytes[index / 8] >> index % 8 & 1) != 0) {
            take_column(wire, recorded->columns[index], block);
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
    take_cells(wire, recorded, &(Block){.count = skip_list(wire, 1)});
    take_cells(wire, recorded, &(Block){.count = skip_list(wire, 2)});
}

// They rise, and lie below `limit`.
static Indices take_indices(Wire *wire, size_t limit)
{
    const size_t count = (size_t)wire_take_at_most(wire, limit);
    Indices indices = {.items = allocate_zeroed(count, sizeof *indices.items)};
    for (size_t next = 0; indices.count < count; next++) {
        next += (size_t)wire_take_at_most(wire, limit);
        if (next >= limit) {
            wire_break(wire);
            break;
        }
        indices.items[indices.count++] = next;
    }
    return indices;
}

static Block copy_changed_rows(const Table *before, Indices changed_at)
{
    const Block block = {allocate_zeroed(changed_at.count, sizeof(Row *)), changed_at.count, false};
    for (size_t index = 0; index < block.count; index++) {
        block.rows[index] = row_copy(before->rows.items[changed_at.items[index]]);
    }
    return block;
}

static Block take_new_rows(Wire *wire, const TableType *type, size_t most)
{
    const size_t count = (size_t)wire_take_at_most(wire, most);
    Block block = {.is_new = true};
    if (count > wire->rest.length) {
        wire_break(wire);
        return block;
    }
    block.rows = allocate_zeroed(count, sizeof(Row *));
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

// Fills `table` with the rows of `before` that stay, as they are now.
static void keep_rows(Table *table, const Table *before, Indices removed_at, Indices changed_at,
                      const Block *changed)
{
    size_t removals = 0;
    size_t changes = 0;
    const size_t count = table_count(before);
    for (size_t index = 0; index < count; index++) {
        table_prefetch_after(before, index);
        const bool is_changed = changes < changed_at.count && changed_at.items[changes] == index;
        const Row *row =
            is_changed ? changed->rows[changes++] : row_retain(before->rows.items[index]);
        if (removals < removed_at.count && removed_at.items[removals] == index) {
            removals++;
            row_release(row);
        } else {
            table->rows.items[table->rows.count++] = row;
        }
    }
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

Table *table_decode(Wire *wire, const RecordedTable *recorded, const Table *before,
                    size_t *allowed_bytes)
{
    const TableType *type = recorded->type;
    if (type == NULL) {
        skip_table(wire, recorded);
        return NULL;
    }
    const Indices removed_at = take_indices(wire, table_count(before));
    const Indices changed_at = take_indices(wire, table_count(before));
    const Block changed = copy_changed_rows(before, changed_at);
    take_cells(wire, recorded, &changed);
    const Block added = take_new_rows(wire, type, *allowed_bytes / row_bytes(type));
    take_cells(wire, recorded, &added);

    Table *table = table_new(type);
    table->rows.capacity = table_count(before) - removed_at.count + added.count;
    table->rows.items = reallocate(NULL, table->rows.capacity, sizeof(Row *));
    keep_rows(table, before, removed_at, changed_at, &changed);
    const size_t bytes = (table->rows.count + added.count) * row_bytes(type);
    if (!insert_rows(table, &added) || bytes > *allowed_bytes) {
        wire_break(wire);
    } else {
        *allowed_bytes -= bytes;
    }
    free(removed_at.items);
    free(changed_at.items);
    free(changed.rows);
    free(added.rows);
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
