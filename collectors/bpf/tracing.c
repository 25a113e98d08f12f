#include "collectors/bpf/tracing.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t longest_idle_nanoseconds = 5 * NANOSECONDS_PER_SECOND;

typedef struct KeptRow {
    Row *row;
    int64_t active_nanoseconds;
} KeptRow;

struct Tracing {
    const Tracer *tracer;
    void *program;
    CollectorStatus refusal; // it stands until the table is wanted anew
    KeyMap rows;
    int64_t now_nanoseconds;
};

void *tracing_open(const Tracer *tracer)
{
    Tracing *tracing = NEW(Tracing);
    tracing->tracer = tracer;
    return tracing;
}

static void free_kept_row(void *value)
{
    KeptRow *kept = value;
    row_release(kept->row);
    free(kept);
}

void tracing_stop(void *state)
{
    Tracing *tracing = state;
    if (tracing->program != NULL) {
        tracing->tracer->stop(tracing->program);
    }
    key_map_free(&tracing->rows, free_kept_row);
    *tracing = (Tracing){tracing->tracer};
}

void tracing_close(void *state)
{
    tracing_stop(state);
    free(state);
}

static Row *row_at_zero(const TableType *table, Key key)
{
    Row *row = row_new(table, key);
    for (ColumnId column = 0; column < table->column_count; column++) {
        if (table->columns[column].kind == COUNTER) {
            row_set(row, column, 0);
        }
    }
    return row;
}

Row *tracing_row(Tracing *tracing, Key key)
{
    KeptRow *kept = key_map_get(&tracing->rows, key);
    if (kept == NULL) {
        kept = NEW(KeptRow);
        kept->row = row_at_zero(tracing->tracer->table, key);
        key_map_put(&tracing->rows, key, kept);
    }
    kept->active_nanoseconds = tracing->now_nanoseconds;
    return row_edit(&kept->row);
}

void row_set_owner(Row *row, ColumnId pid, const OwnerProcess *owner)
{
    if (owner->id == 0) {
        return;
    }
    const uint64_t numbers[] = {owner_pid(owner), owner->id >> OWNER_PID_BITS, owner->parent};
    row_set_many(row, pid, numbers, LENGTH_OF(numbers));
    const Span name = {owner->name, strnlen(owner->name, sizeof owner->name)};
    row_set_text(row, (ColumnId)(pid + LENGTH_OF(numbers)), name);
}

static void start(Tracing *tracing, Collection *collection)
{
    const char *name = tracing->tracer->table->name;
    Error error = {"usetop was built without libbpf"};
    errno = ENOSYS;
    if (tracing->tracer->start != NULL) {
        tracing->program = tracing->tracer->start(collection, &error);
    }
    if (tracing->program != NULL) {
        return;
    }
    collection_fail(collection, errno, name);
    CollectorStatus *status = &collection->status;
    snprintf(status->reason, sizeof status->reason, "%.16s: %.180s", name, error.message);
    if (status->state == COLLECTOR_NOT_PERMITTED) {
        collection_advise_root(collection, "run as root", NULL);
    }
    tracing->refusal = *status;
}

static void publish(Tracing *tracing, Draft *draft)
{
    draft_set_read_time(draft, tracing->now_nanoseconds);
    draft_begin(draft, tracing->tracer->table);
    KeyMapSweep sweep = {&tracing->rows};
    for (const KeptRow *kept; (kept = key_map_sweep_next(&sweep)) != NULL;) {
        if (tracing->now_nanoseconds - kept->active_nanoseconds > longest_idle_nanoseconds) {
            free_kept_row(key_map_sweep_remove(&sweep));
        } else {
            draft_put(draft, kept->row);
        }
    }
}

void tracing_collect(void *state, Collection *collection)
{
    Tracing *tracing = state;
    if (tracing->program == NULL && tracing->refusal.reason[0] == '\0') {
        start(tracing, collection);
    }
    if (tracing->program == NULL) {
        collection->status = tracing->refusal;
        return;
    }
    tracing->now_nanoseconds = clock_uptime_nanoseconds(); // loading took a while
    tracing->tracer->read(tracing->program, tracing, collection);
    publish(tracing, collection->draft);
}
