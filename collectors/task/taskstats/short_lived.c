#include "collectors/task/taskstats/short_lived.h"
#include "collectors/task/scan/membership.h"

#include "base/clock.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    // With more exits than this in an interval, those of one name, parent and user share a row.
    MOST_SEPARATE_ROWS = 64,
    // With more rows than this even so, those of one parent and user share a row...
    MOST_NAMED_ROWS = 128,
    // ...but for those that have at least one such part of all their CPU time or I/O.
    NOTABLE_PARTS = 32,
    SHORTEST_TELLING_PREFIX = 3,
};

struct Ended {
    TaskstatsReply record; // of its main thread, with the counters of all
    bool is_process;
    bool is_complete;  // its last thread has ended
    uint64_t count;    // 0 once it is folded into another
    uint64_t failures; // among those, once there are several
    uint64_t threads;
    bool has_many_names; // its name is what they all begin with
};

static void add_thread_of_ended(Ended *process, const TaskstatsReply *record)
{
    const TaskFacts others = process->record.facts;
    const bool keeps_status =
        !record->has_exit_status || (process->is_complete && process->record.has_exit_status);
    const uint32_t status = keeps_status ? process->record.exit_status : record->exit_status;
    if (record->facts.tid == record->facts.pid) {
        process->record = *record;
        facts_add_counters(&process->record.facts, &others);
    } else {
        facts_add_counters(&process->record.facts, &record->facts);
    }
    process->record.exit_status = status;
    process->record.has_exit_status |= record->has_exit_status;
    process->is_complete |= record->ends_process;
    process->threads++;
}

// A record's run time dates from the task's last tick or switch, so most of a tiny task's is
// missing. One that never slept has run for all of its life but its waits for a CPU.
static TaskstatsReply with_whole_run_time(const TaskstatsReply *sent)
{
    const uint64_t longest_tick_nanoseconds = 10 * NANOSECONDS_PER_MILLISECOND;
    TaskstatsReply record = *sent;
    TaskFacts *facts = &record.facts;
    const uint64_t waited_microseconds = facts_get(facts, TASK_RUN_WAIT);
    if (facts_get(facts, TASK_SWITCHES) > 0 && facts_get(facts, TASK_VOLUNTARY_SWITCHES) == 0 &&
        record.age_microseconds > waited_microseconds) {
        const uint64_t ran =
            (record.age_microseconds - waited_microseconds) * NANOSECONDS_PER_MICROSECOND;
        const uint64_t booked = facts->run_nanoseconds;
        facts_set_run_time(facts, MAX(booked, MIN(ran, booked + longest_tick_nanoseconds)));
    }
    return record;
}

void short_lived_add(ShortLived *short_lived, const TaskstatsReply *sent, bool has_known_process)
{
    const TaskstatsReply whole = with_whole_run_time(sent);
    const TaskstatsReply *record = &whole;
    const Key key = task_id_key(record->facts.pid);
    Ended *ended = has_known_process ? NULL : key_map_get(&short_lived->processes_by_pid, key);
    // Before its last thread has ended, a second record with the pid means exec by a side thread.
    const bool is_pid_used_again = ended != NULL && ended->is_complete &&
                                   record->facts.tid == record->facts.pid &&
                                   ended->record.facts.tid == record->facts.tid;
    if (ended != NULL && !is_pid_used_again) {
        add_thread_of_ended(ended, record);
        return;
    }
    ended = NEW(Ended);
    *ended = (Ended){*record, !has_known_process, record->ends_process, .count = 1, .threads = 1};
    ARRAY_PUSH(&short_lived->tasks, ended);
    if (ended->is_process) {
        key_map_put(&short_lived->processes_by_pid, key, ended);
    }
}

// A compiler's parent is as short-lived as it is. The make or shell that stays is worth naming.
static void adopt_by_lasting_ancestor(const ShortLived *short_lived, Ended *ended)
{
    const KeyMap *by_pid = &short_lived->processes_by_pid;
    int32_t ancestor = ended->record.parent;
    size_t depth = 0; // Pids that were used again can make a loop.
    for (const Ended *next;
         depth < by_pid->count && (next = key_map_get(by_pid, task_id_key(ancestor))) != NULL;
         depth++) {
        ancestor = next->record.parent;
    }
    // Those in between too, so that no chain is walked twice.
    for (; ended != NULL && depth > 0; depth--) {
        Ended *parent = key_map_get(by_pid, task_id_key(ended->record.parent));
        ended->record.parent = ancestor;
        ended = parent;
    }
}

static uint64_t io_kib(const TaskFacts *facts)
{
    return facts_get(facts, TASK_READ) + facts_get(facts, TASK_WRITTEN);
}

static bool is_notable(const TaskFacts *facts, const TaskFacts *total)
{
    return facts->run_nanoseconds > total->run_nanoseconds / NOTABLE_PARTS ||
           io_kib(facts) > io_kib(total) / NOTABLE_PARTS;
}

static Key kind_of(const Ended *ended, bool by_name)
{
    const TaskstatsReply *record = &ended->record;
    const uint64_t owner = (uint32_t)(ended->is_process ? record->parent : record->facts.pid);
    return (Key){by_name ? span_hash(span_of(record->facts.name)) : 0,
                 (uint64_t)record->uid << 32 | owner << 1 | ended->is_process};
}

static void keep_common_prefix(Ended *first, const char *other)
{
    char *name = first->record.facts.name;
    for (; *name == *other && *name != '\0'; name++) {
        other++;
    }
    first->has_many_names |= *name != *other;
    *name = '\0';
}

static uint64_t failures_of(const Ended *ended)
{
    return ended->count > 1 ? ended->failures : ended->record.exit_status != 0;
}

static void absorb(Ended *first, Ended *ended)
{
    facts_add_counters(&first->record.facts, &ended->record.facts);
    keep_common_prefix(first, ended->record.facts.name);
    first->failures = failures_of(first) + failures_of(ended);
    // A failure among many is the status worth keeping.
    if (first->record.exit_status == 0) {
        first->record.exit_status = ended->record.exit_status;
    }
    first->count += ended->count;
    first->threads += ended->threads;
    ended->count = 0;
}

// Names count for all, or with a `total` only for its notable parts. Returns the rows left.
static size_t fold_alike(ShortLived *short_lived, const TaskFacts *total)
{
    KeyMap first_by_kind = {};
    for (size_t index = 0; index < short_lived->tasks.count; index++) {
        Ended *ended = short_lived->tasks.items[index];
        if (ended->count == 0) {
            continue;
        }
        const Key kind = kind_of(ended, total == NULL || is_notable(&ended->record.facts, total));
        Ended *first = key_map_get(&first_by_kind, kind);
        if (first == NULL) {
            key_map_put(&first_by_kind, kind, ended);
        } else {
            absorb(first, ended);
        }
    }
    const size_t rows = first_by_kind.count;
    key_map_free(&first_by_kind, NULL);
    return rows;
}

static void fold(ShortLived *short_lived)
{
    for (size_t index = 0; index < short_lived->tasks.count; index++) {
        adopt_by_lasting_ancestor(short_lived, short_lived->tasks.items[index]);
    }
    if (fold_alike(short_lived, NULL) <= MOST_NAMED_ROWS) {
        return;
    }
    TaskFacts total = {};
    for (size_t index = 0; index < short_lived->tasks.count; index++) {
        const Ended *ended = short_lived->tasks.items[index];
        if (ended->count > 0) {
            facts_add_counters(&total, &ended->record.facts);
        }
    }
    fold_alike(short_lived, &total);
}

// No one of them must be blamed for all.
static void name_as_many(TaskFacts *facts)
{
    char *name = strlen(facts->name) >= SHORTEST_TELLING_PREFIX ? format_string("%s*", facts->name)
                                                                : copy_string("(various)");
    facts_set_name(facts, span_of(name));
    free(name);
}

static void publish(Ended *ended, Scan *scan, Names *names)
{
    const TaskstatsReply *record = &ended->record;
    TaskFacts *facts = &ended->record.facts;
    // A record does not say when it was sent, so this is the latest that the task can have started.
    const int64_t age = (int64_t)record->age_microseconds * NANOSECONDS_PER_MICROSECOND;
    facts->start_ticks =
        (uint64_t)(MAX(scan->now_nanoseconds - age, 0) /
                   nanoseconds_per_tick(scan->collection->moment->ticks_per_second));
    if (ended->has_many_names) {
        name_as_many(facts);
    }
    facts->tid = ended->is_process ? facts->pid : facts->tid;
    facts_set_run_time(facts, facts->run_nanoseconds);
    scan_drop_unmeasured_delays(scan, facts);
    ledger_add_unseen_task(scan->ledger, &thread_table, facts);
    if (ended->is_process) {
        Row *row = ledger_add_unseen_task(scan->ledger, &process_table, facts);
        row_set_signed(row, TASK_PARENT, record->parent);
        row_set(row, TASK_EXIT_STATUS, record->exit_status);
        row_set(row, TASK_EXITS, ended->count);
        row_set(row, TASK_FAILED_EXITS, failures_of(ended));
        row_set(row, TASK_ENDED_THREADS, ended->threads);
        row_set(row, TASK_UID, record->uid);
        row_set_string(row, TASK_USER, names_user(names, scan, record->uid));
        inherit_container(scan, row, record->parent);
    }
}

void short_lived_publish(ShortLived *short_lived, Scan *scan, Names *names)
{
    if (short_lived->tasks.count > MOST_SEPARATE_ROWS) {
        fold(short_lived);
    }
    for (size_t index = 0; index < short_lived->tasks.count; index++) {
        Ended *ended = short_lived->tasks.items[index];
        if (ended->count > 0) {
            publish(ended, scan, names);
        }
        free(ended);
    }
    free(short_lived->tasks.items);
    key_map_free(&short_lived->processes_by_pid, NULL);
}
