#include "collectors/task/taskstats/short_lived.h"

#include "base/clock.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    // With more exits than this in an interval, those of one name, parent and user share a row.
    MOST_SEPARATE_ROWS = 64,
    MOST_ANCESTORS = 32,
};

struct Ended {
    TaskstatsReply record; // of its main thread, with the counters of all
    bool is_process;
    bool is_complete; // its last thread has ended
    uint64_t count;   // 0 once it is folded into another
    uint64_t threads;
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
static int32_t lasting_ancestor(const ShortLived *short_lived, int32_t pid)
{
    for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
        const Ended *ended = key_map_get(&short_lived->processes_by_pid, task_id_key(pid));
        if (ended == NULL) {
            break;
        }
        pid = ended->record.parent;
    }
    return pid;
}

static Key kind_of(const Ended *ended)
{
    const TaskstatsReply *record = &ended->record;
    const uint64_t owner = (uint32_t)(ended->is_process ? record->parent : record->facts.pid);
    return (Key){span_hash(span_of(record->facts.name)),
                 (uint64_t)record->uid << 32 | owner << 1 | ended->is_process};
}

static void fold_alike(ShortLived *short_lived)
{
    KeyMap first_by_kind = {};
    for (size_t index = 0; index < short_lived->tasks.count; index++) {
        Ended *ended = short_lived->tasks.items[index];
        TaskstatsReply *record = &ended->record;
        record->parent = lasting_ancestor(short_lived, record->parent);
        const Key kind = kind_of(ended);
        Ended *first = key_map_get(&first_by_kind, kind);
        if (first == NULL) {
            key_map_put(&first_by_kind, kind, ended);
            continue;
        }
        facts_add_counters(&first->record.facts, &record->facts);
        // A failure among many is the status worth keeping.
        if (first->record.exit_status == 0) {
            first->record.exit_status = record->exit_status;
        }
        first->count++;
        first->threads += ended->threads;
        ended->count = 0;
    }
    key_map_free(&first_by_kind, NULL);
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
    facts->tid = ended->is_process ? facts->pid : facts->tid;
    facts_set_run_time(facts, facts->run_nanoseconds);
    scan_drop_unmeasured_delays(scan, facts);
    ledger_add_unseen_task(scan->ledger, &thread_table, facts);
    if (ended->is_process) {
        Row *row = ledger_add_unseen_task(scan->ledger, &process_table, facts);
        row_set_signed(row, TASK_PARENT, record->parent);
        row_set(row, TASK_EXIT_STATUS, record->exit_status);
        row_set(row, TASK_EXITS, ended->count);
        row_set(row, TASK_ENDED_THREADS, ended->threads);
        row_set(row, TASK_UID, record->uid);
        row_set_string(row, TASK_USER, names_user(names, scan, record->uid));
    }
}

void short_lived_publish(ShortLived *short_lived, Scan *scan, Names *names)
{
    if (short_lived->tasks.count > MOST_SEPARATE_ROWS) {
        fold_alike(short_lived);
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
