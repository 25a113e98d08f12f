#include "model/draft.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    FEW_EDITS = 64,
    // A read takes longer than this step, and no rate is off by more than one such part.
    LONGEST_TIME_STEP_NANOSECONDS = 1 << 17,
    LEAST_STEPS_PER_INTERVAL = 4096,
};

typedef struct Edit {
    Key key;
    const Row *row; // NULL removes the key
    Row *writable;  // the same row, if it is the draft's own
} Edit;

typedef enum Mode { UNTOUCHED, AFRESH, AMENDED, CARRIED } Mode;

typedef struct DraftTable {
    const TableType *type;
    Mode mode;
    bool is_settled; // `base` is this draft's own result so far
    int64_t read_nanoseconds;
    const Table *base;
    ARRAY_OF(Edit) edits;
    // Edits are kept in key order while that is cheap. After that, this maps key to place + 1.
    KeyMap index;
} DraftTable;

struct Draft {
    const Snapshot *previous;
    Moment moment;
    int64_t read_nanoseconds;
    DraftTable tables[TABLE_COUNT];
};

Draft *draft_new(const Snapshot *previous, const Moment *moment)
{
    Draft *draft = NEW(Draft);
    draft->previous = snapshot_retain(previous);
    draft->moment = *moment;
    draft->read_nanoseconds = moment->uptime_nanoseconds;
    return draft;
}

// In whole steps from the moment, since finer digits are noise that recordings would have to hold.
void draft_set_read_time(Draft *draft, int64_t uptime_nanoseconds)
{
    const int64_t start = draft->moment.uptime_nanoseconds;
    const int64_t interval =
        draft->previous != NULL ? start - snapshot_moment(draft->previous)->uptime_nanoseconds : 0;
    int64_t step = LONGEST_TIME_STEP_NANOSECONDS;
    while (step > 1 && step * LEAST_STEPS_PER_INTERVAL > interval) {
        step /= 2;
    }
    draft->read_nanoseconds = uptime_nanoseconds - (uptime_nanoseconds - start) % step;
}

int64_t draft_read_time(const Draft *draft, const TableType *type)
{
    return draft->tables[type->id].read_nanoseconds;
}

static DraftTable *begin(Draft *draft, const TableType *type, Mode mode)
{
    DraftTable *table = &draft->tables[type->id];
    if (table->mode == UNTOUCHED) {
        table->type = type;
        table->mode = mode;
        table->read_nanoseconds = draft->read_nanoseconds;
        table->base = table_retain(snapshot_table(draft->previous, type));
        ARRAY_RESERVE(&table->edits,
                      mode == CARRIED ? 0 : MIN(table_count(table->base), FEW_EDITS));
    }
    return table;
}

void draft_begin(Draft *draft, const TableType *type)
{
    begin(draft, type, AFRESH);
}

void draft_amend(Draft *draft, const TableType *type)
{
    begin(draft, type, AMENDED);
}

void draft_carry(Draft *draft, const TableType *type)
{
    begin(draft, type, CARRIED);
}

bool draft_has(const Draft *draft, const TableType *type)
{
    const Mode mode = draft->tables[type->id].mode;
    return mode == AFRESH || mode == AMENDED;
}

static void index_edit(DraftTable *table, size_t place)
{
    key_map_put(&table->index, table->edits.items[place].key, (void *)(uintptr_t)(place + 1));
}

static bool follows_all_edits(const DraftTable *table, Key key)
{
    const size_t count = table->edits.count;
    return table->index.count == 0 &&
           (count == 0 || key_compare(table->edits.items[count - 1].key, key) < 0);
}

static int compare_edits(const void *left, const void *right)
{
    return key_compare(((const Edit *)left)->key, ((const Edit *)right)->key);
}

static Edit *find_edit(const DraftTable *table, Key key)
{
    if (follows_all_edits(table, key)) {
        return NULL;
    }
    if (table->index.count == 0) {
        const Edit wanted = {.key = key};
        return bsearch(&wanted, table->edits.items, table->edits.count, sizeof(Edit),
                       compare_edits);
    }
    const uintptr_t place = (uintptr_t)key_map_get(&table->index, key);
    return place > 0 ? &table->edits.items[place - 1] : NULL;
}

static Edit *insert_in_order(DraftTable *table, Key key)
{
    ARRAY_RESERVE(&table->edits, table->edits.count + 1);
    Edit *edit = &table->edits.items[table->edits.count++];
    for (; edit > table->edits.items && key_compare(edit[-1].key, key) > 0; edit--) {
        edit[0] = edit[-1];
    }
    *edit = (Edit){.key = key};
    return edit;
}

static Edit *add_edit(DraftTable *table, Key key)
{
    assert(table->mode != CARRIED);
    if (table->edits.count < FEW_EDITS || follows_all_edits(table, key)) {
        return insert_in_order(table, key);
    }
    ARRAY_PUSH(&table->edits, (Edit){.key = key});
    for (size_t place = table->index.count; place < table->edits.count; place++) {
        index_edit(table, place);
    }
    return &table->edits.items[table->edits.count - 1];
}

static const Row *kept_row(const DraftTable *table, Key key)
{
    return table->mode == AFRESH ? NULL : table_find(table->base, key);
}

Row *draft_row(Draft *draft, const TableType *type, Key key)
{
    DraftTable *table = begin(draft, type, AFRESH);
    Edit *edit = find_edit(table, key);
    if (edit == NULL) {
        edit = add_edit(table, key);
        edit->row = row_retain(kept_row(table, key));
    }
    if (edit->writable == NULL) {
        edit->writable = edit->row != NULL ? row_copy(edit->row) : row_new(type, key);
        row_release(edit->row);
        edit->row = edit->writable;
    }
    return edit->writable;
}

Row *draft_only_row(Draft *draft, const TableType *type)
{
    return draft_row(draft, type, (Key){});
}

static void replace(Draft *draft, const TableType *type, Key key, const Row *row)
{
    DraftTable *table = begin(draft, type, AFRESH);
    Edit *edit = find_edit(table, key);
    if (edit == NULL) {
        edit = add_edit(table, key);
    }
    row_retain(row);
    row_release(edit->row);
    *edit = (Edit){.key = key, .row = row};
}

void draft_put(Draft *draft, const Row *row)
{
    replace(draft, row->type, row->key, row);
}

void draft_put_copy(Draft *draft, const Row *row)
{
    const Row *copy = row_copy(row);
    draft_put(draft, copy);
    row_release(copy);
}

void draft_remove(Draft *draft, const TableType *type, Key key)
{
    replace(draft, type, key, NULL);
}

const Row *draft_peek(const Draft *draft, const TableType *type, Key key)
{
    const DraftTable *table = &draft->tables[type->id];
    const Edit *edit = find_edit(table, key);
    return edit != NULL ? edit->row : kept_row(table, key);
}

// Moves `*next` past the old rows below `limit` (all of them for NULL), keeping them if amending.
static void pass_old_rows(const DraftTable *table, Table *result, size_t *next, const Key *limit)
{
    const size_t count = table_count(table->base);
    for (; *next < count; ++*next) {
        const Row *const *rows = table->base->rows.items;
        table_prefetch_after(table->base, *next);
        if (limit != NULL && key_compare(rows[*next]->key, *limit) >= 0) {
            return;
        }
        if (table->mode == AMENDED) {
            ARRAY_PUSH(&result->rows, row_retain(rows[*next]));
        }
    }
}

// Takes over the reference to `row`, and gives one to `old` instead where the two are alike.
static const Row *shared_if_unchanged(const Row *row, const Row *old)
{
    if (old == NULL || row == old || !row_equals(row, old)) {
        return row;
    }
    row_release(row);
    return row_retain(old);
}

static Table *apply_edits(DraftTable *table)
{
    Table *result = table_new(table->type);
    result->read_nanoseconds = table->read_nanoseconds;
    const size_t old_count = table_count(table->base);
    ARRAY_RESERVE(&result->rows, table->edits.count + (table->mode == AMENDED ? old_count : 0));
    if (table->index.count > 0) {
        ARRAY_SORT(&table->edits, compare_edits);
    }
    size_t next = 0;
    for (size_t place = 0; place < table->edits.count; place++) {
        const Edit *edit = &table->edits.items[place];
        if (place + PREFETCH_DISTANCE < table->edits.count) {
            row_prefetch(edit[PREFETCH_DISTANCE].row, table->type);
        }
        pass_old_rows(table, result, &next, &edit->key);
        const Row *old = NULL;
        if (next < old_count && key_equals(table->base->rows.items[next]->key, edit->key)) {
            old = table->base->rows.items[next++];
        }
        if (edit->row != NULL) {
            ARRAY_PUSH(&result->rows, shared_if_unchanged(edit->row, old));
        }
    }
    pass_old_rows(table, result, &next, NULL);
    return result;
}

const Table *draft_settle(Draft *draft, const TableType *type)
{
    DraftTable *table = &draft->tables[type->id];
    if (!draft_has(draft, type) || (table->is_settled && table->edits.count == 0)) {
        return table->base;
    }
    const Table *result = apply_edits(table);
    table_release(table->base);
    free(table->edits.items);
    key_map_free(&table->index, NULL);
    *table = (DraftTable){.type = type,
                          .mode = AMENDED,
                          .is_settled = true,
                          .read_nanoseconds = result->read_nanoseconds,
                          .base = result};
    return result;
}

Snapshot *draft_finish(Draft *draft)
{
    Snapshot *snapshot = snapshot_new(&draft->moment);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *type = draft->tables[id].type;
        const Table *table = type != NULL ? draft_settle(draft, type) : NULL;
        if (table != NULL) {
            snapshot_put(snapshot, table);
        }
    }
    snapshot_release(draft->previous);
    free(draft);
    return snapshot;
}
