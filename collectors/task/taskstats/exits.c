// A record is sent while its task can still be seen. So when a scan misses a known task, the
// record is already waiting, and a record that came before a scan which did not find its task is
// of one that never will be found. Other records wait a round, so that nothing is counted twice.
#include "collectors/task/taskstats/exits.h"

#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/task/taskstats/old_records.h"
#include "collectors/task/taskstats/short_lived.h"
#include "collectors/task/taskstats/taskstats_socket.h"
#include "tables/system.h"

#include <stdlib.h>

typedef ARRAY_OF(TaskstatsReply) ExitRecords;

struct Exits {
    TaskstatsSocket *socket;
    Births *births; // only for old records
    ExitRecords records;
    size_t held_over;   // how many of them have waited a round
    size_t before_scan; // how many of them came before this round's scan
    int64_t last_scan_nanoseconds;
    int64_t scan_before_last_nanoseconds;
    uint64_t dropped;
};

// Records go only to the first network namespace, which alone has this setting.
static bool is_in_first_network(KernelFiles *files)
{
    return kernel_path_exists(files, "proc/sys/net/core/netdev_max_backlog");
}

Exits *exits_new(KernelFiles *files)
{
    Span cpus;
    if (!is_in_first_network(files) ||
        !kernel_read(files, &cpus, "sys/devices/system/cpu/possible")) {
        return NULL;
    }
    TaskstatsSocket *socket = taskstats_open();
    if (socket == NULL || !taskstats_listen(socket, span_trim(cpus))) {
        taskstats_close(socket);
        return NULL;
    }
    Exits *exits = NEW(Exits);
    exits->socket = socket;
    exits->births = taskstats_has_old_records(socket) ? births_new() : NULL;
    exits->last_scan_nanoseconds = clock_uptime_nanoseconds();
    exits->scan_before_last_nanoseconds = exits->last_scan_nanoseconds;
    return exits;
}

void exits_free(Exits *exits)
{
    if (exits != NULL) {
        taskstats_close(exits->socket);
        births_free(exits->births);
        free(exits->records.items);
        free(exits);
    }
}

static void keep_record(TaskstatsReply *record, void *records)
{
    ARRAY_PUSH((ExitRecords *)records, *record);
}

static void receive(Exits *exits, const Scan *scan)
{
    taskstats_receive(exits->socket, scan->collection->moment->ticks_per_second, keep_record,
                      &exits->records);
}

void exits_before_scan(Exits *exits, const Scan *scan)
{
    receive(exits, scan);
    exits->before_scan = exits->records.count;
}

// Whether the record is this thread's, and not that of an earlier one with its id.
static bool is_record_of(const Scan *scan, const TaskstatsReply *record, const Thread *thread)
{
    if (thread == NULL || !thread_awaits_exit_record(thread)) {
        return false;
    }
    const int64_t tick_nanoseconds =
        nanoseconds_per_tick(scan->collection->moment->ticks_per_second);
    const int64_t start = (int64_t)thread_row(thread)->key.minor * tick_nanoseconds;
    const int64_t end = start + (int64_t)record->age_microseconds * NANOSECONDS_PER_MICROSECOND;
    return end <= clock_uptime_nanoseconds() + tick_nanoseconds;
}

// Whether the record is of a main thread in whose place the scan already found its successor.
static bool is_superseded(const Scan *scan, const TaskstatsReply *record, const Thread *thread)
{
    return thread_is_leader(thread) && !record->ends_process && !thread_is_gone(thread) &&
           thread_state(thread) != 'Z' &&
           process_rounds(thread_process(thread)).program == scan->round;
}

// A main thread can end long before its process, whose status is that of its last thread.
static void note_exit_status(Ledger *ledger, Process *process, const TaskstatsReply *record)
{
    if (record->facts.pid == process_pid(process)) {
        ledger_note_exit_status(ledger, process,
                                record->has_exit_status ? &record->exit_status : NULL,
                                record->ends_process);
    }
}

// A process can end before its first user, or its new one, is read.
static void note_user(Scan *scan, Names *names, Process *process, const TaskstatsReply *record)
{
    if (process_has_stale_user(process)) {
        ledger_set_user(scan->ledger, process, record->uid, names_user(names, scan, record->uid));
    }
}

static void finish_thread(Scan *scan, Names *names, Thread *thread, TaskstatsReply *record)
{
    if (record->is_old) {
        old_record_tie(record, thread);
    }
    if (is_superseded(scan, record, thread)) {
        return;
    }
    TaskFacts *facts = &record->facts;
    facts->start_ticks = thread_row(thread)->key.minor;
    scan_drop_unmeasured_delays(scan, facts);
    ledger_finish_thread(scan->ledger, thread, facts);
    note_exit_status(scan->ledger, thread_process(thread), record);
    ledger_note_real_user(scan->ledger, thread, record->uid);
    note_user(scan, names, thread_process(thread), record);
}

// An older task was hidden or is counted already, and its whole life is not this interval's.
static bool is_short_lived(const Exits *exits, const Scan *scan, const TaskstatsReply *record)
{
    const int64_t age = (int64_t)record->age_microseconds * NANOSECONDS_PER_MICROSECOND;
    return age <= scan->now_nanoseconds - exits->scan_before_last_nanoseconds;
}

static void report_dropped(Exits *exits, Collection *collection)
{
    const uint64_t dropped = taskstats_dropped(exits->socket);
    if (dropped != exits->dropped) {
        collection_partial(collection, "lost exit records: %llu",
                           (unsigned long long)(dropped - exits->dropped));
    }
    exits->dropped = dropped;
    if (draft_has(collection->draft, &system_table)) {
        row_set(draft_only_row(collection->draft, &system_table), SYSTEM_LOST_EXITS, dropped);
    }
}

// The process of a side thread's record, if the ledger has it.
static Process *known_process_of(const Ledger *ledger, const TaskstatsReply *record)
{
    const Thread *leader = ledger_gone_or_live_thread(ledger, record->facts.pid);
    const bool is_side_thread = record->facts.tid != record->facts.pid;
    return is_side_thread && leader != NULL && thread_is_leader(leader) ? thread_process(leader)
                                                                        : NULL;
}

void exits_after_scan(Exits *exits, Scan *scan, Names *names)
{
    receive(exits, scan);
    births_receive(exits->births);
    ShortLived short_lived = {};
    ExitRecords later = {};
    for (size_t index = 0; index < exits->records.count; index++) {
        TaskstatsReply *record = &exits->records.items[index];
        Thread *thread = ledger_gone_or_live_thread(scan->ledger, record->facts.tid);
        if (is_record_of(scan, record, thread)) {
            finish_thread(scan, names, thread, record);
            continue;
        }
        const bool may_wait = index >= exits->before_scan;
        if (record->is_old) {
            old_record_identify(record, exits->births, scan->ledger, !may_wait);
        }
        Process *process = known_process_of(scan->ledger, record);
        if (process != NULL && index >= exits->held_over) {
            ledger_note_unseen_io(process, &record->facts);
        }
        if (may_wait && (process == NULL || !process_is_gone(process))) {
            ARRAY_PUSH(&later, *record);
        } else if (is_short_lived(exits, scan, record)) {
            if (process != NULL) {
                ledger_add_unseen_thread(scan->ledger, process, &record->facts);
                note_exit_status(scan->ledger, process, record);
            }
            short_lived_add(&short_lived, record, process != NULL);
        }
    }
    short_lived_publish(&short_lived, scan, names);
    free(exits->records.items);
    exits->records = later;
    exits->held_over = later.count;
    exits->scan_before_last_nanoseconds = exits->last_scan_nanoseconds;
    exits->last_scan_nanoseconds = scan->now_nanoseconds;
    report_dropped(exits, scan->collection);
}

void exits_supply_users(Exits *exits, Scan *scan, Names *names)
{
    receive(exits, scan);
    for (size_t index = 0; index < exits->records.count; index++) {
        const TaskstatsReply *record = &exits->records.items[index];
        const Thread *thread = ledger_thread(scan->ledger, record->facts.tid);
        if (is_record_of(scan, record, thread)) {
            note_user(scan, names, thread_process(thread), record);
        }
    }
}
