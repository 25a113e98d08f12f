#include "diagnose/culprits/uses.h"

#include "diagnose/parties.h"
#include "tables/task.h"

#include <stdlib.h>

// A file or peer with less than this part of a process's use does not characterise it.
static const double LEAST_PART_OF_OBJECT = 0.2;
// Where loading a trace takes longer than an interval, its second reading follows the first at
// once. Such a moment shows nobody, or whoever happened to be at work.
static const double LEAST_TRACED_SECONDS = 0.25;

void call_for_trace(const Inquiry *inquiry, const UseTable *table)
{
    call_for(inquiry, table->step, (Request){table_bit(table->type), .stays_urgent = true});
}

TraceState trace_state(const Inquiry *inquiry, const UseTable *table)
{
    const Readings *rows = sample_table(inquiry->latest, table->type);
    if (!rows->is_present) {
        return TRACE_ABSENT;
    }
    if (rows->seconds > 0 && rows->seconds < LEAST_TRACED_SECONDS) {
        const double seconds = fmax(inquiry->limit->recent_seconds, 2 * LEAST_TRACED_SECONDS);
        rows = sample_table(last_period(inquiry, seconds), table->type);
    }
    return rows->seconds >= LEAST_TRACED_SECONDS ? TRACE_READY : TRACE_STARTING;
}

const Reading *user_of(const Reading *row, const UseTable *table)
{
    if (!row_knows(row->now, table->pid)) {
        return NULL;
    }
    const Key key = process_key((int32_t)row_signed(row->now, table->pid),
                                row_number(row->now, table->start_time));
    const Reading *process = sample_find(row->sample, &process_table, key);
    if (process == NULL && row_signed(row->now, table->parent) > 1) {
        process = process_with_pid(row->sample, (double)row_signed(row->now, table->parent));
    }
    return is_kernel_task(process) ? NULL : process;
}

Uses uses_of(const Inquiry *inquiry, const UseTable *table, const Reading *thing, WeighUse weigh)
{
    const Readings *rows = sample_table(recent_period(inquiry), table->type);
    Uses uses = {table};
    for (size_t index = 0; index < rows->moved_count; index++) {
        const Reading *row = moved_reading(rows, index);
        const double amount = weigh(row, thing);
        if (amount > 0) {
            ARRAY_PUSH(&uses.rows, (Use){row, user_of(row, table), amount});
            uses.total += amount;
        }
    }
    return uses;
}

void uses_free(Uses *uses)
{
    free(uses->rows.items);
    *uses = (Uses){uses->table};
}

double uses_sum(const Uses *uses, const Field *field)
{
    double sum = 0;
    for (size_t index = 0; index < uses->rows.count; index++) {
        sum += known_or_zero(reading_number(uses->rows.items[index].row, field));
    }
    return sum;
}

Tally tally_uses(const Uses *uses)
{
    Tally tally = {};
    for (size_t index = 0; index < uses->rows.count; index++) {
        tally_add(&tally, uses->rows.items[index].process, uses->rows.items[index].amount);
    }
    tally.total = uses->total;
    return tally;
}

static bool is_by(const Use *use, const Table *parties)
{
    if (parties == NULL || use->process == NULL) {
        return parties == NULL && use->process == NULL;
    }
    return parties_include_pid(parties, row_signed(use->process->now, TASK_PID)) ||
           (has_ended(use->process) && parties_include_pid(parties, parent_pid(use->process)));
}

// NULL unless the row is about one file or peer.
static const char *object_of(const Use *use, const UseTable *table)
{
    const char *object = reading_text(use->row, table->object);
    const bool is_many =
        object != NULL && table->catch_all != NULL && strcmp(object, table->catch_all) == 0;
    return is_many ? NULL : object;
}

const Use *main_use(const Uses *uses, const Table *parties)
{
    KeyMap amounts = {}; // by the hash of an object's name
    const Use *heaviest = NULL;
    double most = 0;
    double total = 0;
    for (size_t index = 0; index < uses->rows.count; index++) {
        const Use *use = &uses->rows.items[index];
        const char *object = object_of(use, uses->table);
        total += is_by(use, parties) ? use->amount : 0;
        if (object == NULL || !is_by(use, parties)) {
            continue;
        }
        const Key key = {span_hash(span_of(object))};
        double *amount = key_map_get_or_add(&amounts, key, sizeof *amount);
        *amount += use->amount;
        heaviest = *amount > most ? use : heaviest;
        most = fmax(most, *amount);
    }
    key_map_free(&amounts, free);
    return most >= LEAST_PART_OF_OBJECT * total ? heaviest : NULL;
}
