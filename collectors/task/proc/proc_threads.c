#include "collectors/task/proc/proc_threads.h"

#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/task/scan/proc_text.h"
#include "collectors/task/scan/schedule.h"
#include "collectors/task/scan/task_files.h"
#include "collectors/task/taskstats/taskstats.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// A busy process runs on while it is read, so its clock gets a few chances to be explained.
enum { CLOCK_ATTEMPTS = 4 };

// What /proc/PID/io says about reading the threads' own.
typedef struct IoTotals {
    bool changed;
    TaskFacts facts;
} IoTotals;

static bool is_passing_failure(int error_number)
{
    return error_number == EMFILE || error_number == ENFILE || error_number == ENOMEM;
}

static bool read_schedstat(Scan *scan, Thread *thread, TaskFacts *facts)
{
    Span text;
    return scan_read_thread_file(scan, thread, facts, THREAD_SCHEDSTAT, &text) &&
           parse_task_schedstat(text, facts);
}

static bool read_stat(Scan *scan, Thread *thread, TaskFacts *facts)
{
    Span text;
    const uint32_t ticks_per_second = scan->collection->moment->ticks_per_second;
    if (!scan_read_thread_file(scan, thread, facts, THREAD_STAT, &text) ||
        !parse_task_stat(text, ticks_per_second, facts)) {
        if (thread != NULL && !is_passing_failure(errno)) {
            ledger_thread_ended(scan->ledger, thread);
        }
        return false;
    }
    if (thread == NULL || thread_active_round(thread) != scan->round) {
        facts->stat_hash = span_hash(text);
    }
    if (!scan->is_native) {
        facts_set_run_time_from_ticks(facts, ticks_per_second);
    }
    if (scan->taskstats != NULL) {
        facts->known &= ~DELAY_COLUMNS; // It has them to the nanosecond.
    }
    scan_drop_unmeasured_delays(scan, facts);
    return true;
}

static bool has_done_no_io(const TaskFacts *totals)
{
    return totals->known != 0 && facts_get(totals, TASK_READ) == 0 &&
           facts_get(totals, TASK_WRITTEN) == 0 && facts_get(totals, TASK_CANCELLED) == 0;
}

static void read_io(Scan *scan, Thread *thread, const IoTotals *totals, TaskFacts *facts)
{
    const TaskFacts *all = &totals->facts;
    Span text;
    if (all->forbidden != 0) {
        facts->forbidden |= IO_COLUMNS;
    } else if (scan->is_native && has_done_no_io(all)) {
        facts_set(facts, TASK_READ, 0);
        facts_set(facts, TASK_WRITTEN, 0);
        facts_set(facts, TASK_CANCELLED, 0);
    } else if ((totals->changed || !scan->is_native || !row_knows(thread_row(thread), TASK_READ)) &&
               scan_read_thread_file(scan, thread, facts, THREAD_IO, &text)) {
        parse_task_io(text, facts);
    }
}

// What stat and schedstat lack.
static void read_the_rest(Scan *scan, Thread *thread, const IoTotals *totals)
{
    if (scan->taskstats != NULL) {
        taskstats_ask(scan, thread);
        return;
    }
    TaskFacts facts;
    facts_begin(&facts, process_pid(thread_process(thread)), thread_tid(thread));
    read_io(scan, thread, totals, &facts);
    Span text;
    if (scan->has_switch_kinds &&
        scan_read_thread_file(scan, thread, &facts, THREAD_STATUS, &text)) {
        parse_task_status(text, &facts);
    }
    ledger_update(scan->ledger, thread, &facts);
}

// Returns NULL if the thread has ended.
static Thread *read_identity(Scan *scan, int32_t pid, int32_t tid)
{
    Thread *known = ledger_thread(scan->ledger, tid);
    known = known != NULL && process_pid(thread_process(known)) == pid ? known : NULL;
    TaskFacts facts;
    facts_begin(&facts, pid, tid);
    read_schedstat(scan, known, &facts);
    return read_stat(scan, known, &facts) ? ledger_report(scan->ledger, &facts) : NULL;
}

static size_t threads_by_stat(const Scan *scan, const Process *process)
{
    return (size_t)row_number(process_row(scan->ledger, process), TASK_THREADS);
}

// Reads the threads that the ledger lacks.
static void discover_threads(Scan *scan, Process *process, const IoTotals *totals)
{
    DIR *directory =
        kernel_open_directory(scan->collection->files, "proc/%d/task", process_pid(process));
    if (directory == NULL) {
        return;
    }
    for (int32_t tid; !process_is_gone(process) && (tid = next_task_id(directory)) != 0;) {
        const Thread *known = ledger_thread(scan->ledger, tid);
        if (tid != process_pid(process) && (known == NULL || thread_process(known) != process)) {
            Thread *thread = read_identity(scan, process_pid(process), tid);
            if (thread != NULL) {
                read_the_rest(scan, thread, totals);
            }
        }
    }
    closedir(directory);
}

// How far the clock is ahead of the time that the threads explain.
static int64_t unexplained_nanoseconds(const ProcessTimes *times, uint64_t clock_nanoseconds)
{
    return (int64_t)(clock_nanoseconds - times->threads_nanoseconds - times->unseen_nanoseconds);
}

static bool is_explained(const ProcessTimes *times)
{
    return unexplained_nanoseconds(times, times->clock_nanoseconds) == 0;
}

// After reading every thread, what they leave of the clock as it was before is ended threads'.
static void note_unseen_time(Scan *scan, Process *process)
{
    const ProcessTimes *times = process_times(process);
    uint64_t clock_after = 0;
    if (is_explained(times) || !read_cpu_clock(process_pid(process), &clock_after) ||
        unexplained_nanoseconds(times, clock_after) == 0) {
        return;
    }
    if (clock_after == times->clock_nanoseconds ||
        unexplained_nanoseconds(times, times->clock_nanoseconds) > 0) {
        ledger_book_unseen_time(process);
        ledger_add_due_reads(scan->ledger, process, DUE_READ_TOTALS);
    }
}

void proc_read_whole_process(Scan *scan, int32_t pid)
{
    uint64_t clock_nanoseconds = 0;
    if (scan->is_native) {
        read_cpu_clock(pid, &clock_nanoseconds);
    }
    Thread *leader = read_identity(scan, pid, pid);
    if (leader == NULL) {
        return;
    }
    Process *process = thread_process(leader);
    ledger_set_clock(process, clock_nanoseconds);
    IoTotals totals;
    scan_read_io_totals(scan, process, &totals.facts);
    totals.changed = true;
    read_the_rest(scan, leader, &totals);
    const ThreadList *threads = process_threads(process);
    scan_enter_process(scan);
    for (size_t index = 1, known = threads->count; index < known; index++) {
        Thread *thread = read_identity(scan, pid, thread_tid(threads->items[index]));
        if (thread != NULL) {
            read_the_rest(scan, thread, &totals);
        }
    }
    if (!scan->is_native || threads_by_stat(scan, process) != process_count_threads(process)) {
        discover_threads(scan, process, &totals);
    }
    scan_leave_process(scan);
    // Only the totals have the counts of ended threads, and the ticks that each thread rounds away.
    if (!scan->is_native || threads->count > 1 || !is_explained(process_times(process))) {
        ledger_add_due_reads(scan->ledger, process, DUE_READ_TOTALS);
    }
    if (scan->is_native) {
        note_unseen_time(scan, process);
    }
}

// Reads schedstat alone, and lists the thread if that is the first sign of it having run.
static void check_run_time(Scan *scan, Thread *thread, ThreadList *moved)
{
    TaskFacts facts;
    facts_begin(&facts, process_pid(thread_process(thread)), thread_tid(thread));
    if (!read_schedstat(scan, thread, &facts)) {
        if (!is_passing_failure(errno)) {
            ledger_thread_ended(scan->ledger, thread);
        }
    } else if (facts.run_nanoseconds != thread_run_nanoseconds(thread)) {
        if (thread_active_round(thread) != scan->round) {
            ARRAY_PUSH(moved, thread);
        }
        ledger_update(scan->ledger, thread, &facts);
    }
}

// The threads' run times add up to the clock exactly, so once they do, no other thread ran.
static bool check_threads(Scan *scan, Process *process, bool active, ThreadList *moved)
{
    const ThreadList *threads = process_threads(process);
    for (size_t index = 0; index < threads->count; index++) {
        Thread *thread = threads->items[index];
        if (was_lately_active(scan, thread) == active && !thread_is_gone(thread)) {
            check_run_time(scan, thread, moved);
            if (is_explained(process_times(process))) {
                return true;
            }
        }
    }
    return false;
}

// Those that ran lately are the likeliest, and usually spare reading the others.
static bool check_active_threads(Scan *scan, Process *process, ThreadList *moved)
{
    for (int attempt = 0; attempt < CLOCK_ATTEMPTS; attempt++) {
        if (check_threads(scan, process, true, moved)) {
            return true;
        }
        // Short of the clock, some other thread ran. Past it, these ran on while they were read.
        const ProcessTimes *times = process_times(process);
        uint64_t clock_nanoseconds = times->clock_nanoseconds;
        if (unexplained_nanoseconds(times, clock_nanoseconds) > 0 ||
            moved->count * 2 > process_threads(process)->count ||
            !read_cpu_clock(process_pid(process), &clock_nanoseconds)) {
            return false;
        }
        ledger_set_clock(process, clock_nanoseconds);
        if (is_explained(process_times(process))) {
            return true;
        }
    }
    return false;
}

static bool check_sleeping_threads(Scan *scan, Process *process, ThreadList *moved)
{
    const bool is_explained_now = check_threads(scan, process, false, moved);
    scan_note_sweep(scan, process);
    return is_explained_now;
}

static void read_moved_thread(Scan *scan, Thread *thread, const IoTotals *totals)
{
    TaskFacts facts;
    facts_begin(&facts, process_pid(thread_process(thread)), thread_tid(thread));
    if (thread_is_gone(thread) || !read_stat(scan, thread, &facts)) {
        return;
    }
    if (ledger_report(scan->ledger, &facts) == thread) {
        read_the_rest(scan, thread, totals);
    } else if (facts.tid == facts.pid) {
        proc_read_whole_process(scan, facts.pid); // The pid was used again.
    }
}

void proc_read_threads_that_ran(Scan *scan, Process *process, uint64_t clock_nanoseconds)
{
    ledger_edit_process(scan->ledger, process);
    ledger_set_clock(process, clock_nanoseconds);
    scan_enter_process(scan);
    ThreadList moved = {};
    const bool explained = check_active_threads(scan, process, &moved) ||
                           check_sleeping_threads(scan, process, &moved);
    if (moved.count == 0) {
        ARRAY_PUSH(&moved, process_threads(process)->items[0]); // For the number of threads.
    }
    IoTotals totals = {};
    totals.changed = !process_is_gone(process) && scan_read_io_totals(scan, process, &totals.facts);
    for (size_t index = 0; index < moved.count; index++) {
        read_moved_thread(scan, moved.items[index], &totals);
    }
    free(moved.items);
    if (!process_is_gone(process) &&
        threads_by_stat(scan, process) > process_count_threads(process)) {
        discover_threads(scan, process, &totals);
    }
    scan_leave_process(scan);
    if (!explained && !process_is_gone(process)) {
        note_unseen_time(scan, process);
    }
}

// A thread that was asleep, and is not runnable now, is asleep still. Its parent and memory are its
// main thread's business, and only a thread of its own process can rename it.
static bool can_only_change_priority(const Scan *scan, const Thread *thread)
{
    const Process *process = thread_process(thread);
    const bool is_unwatched_side_thread =
        !thread_is_leader(thread) && !is_thread_watched(scan, thread);
    return scan->is_machine_still && (thread_state(thread) == 'S' || thread_state(thread) == 'I') &&
           (process_is_kernel(process) ||
            (is_unwatched_side_thread &&
             scan_stat_round(scan, thread) > process_rounds(process).active));
}

void proc_review_thread(Scan *scan, Thread *thread)
{
    if (can_only_change_priority(scan, thread) && has_same_priority(thread_row(thread))) {
        return;
    }
    TaskFacts facts;
    facts_begin(&facts, process_pid(thread_process(thread)), thread_tid(thread));
    if (thread_is_gone(thread) || !read_stat(scan, thread, &facts)) {
        return;
    }
    // Its counters wait for the clock to say that it ran, so that they all move together.
    facts.known &= ~thread_counter_columns();
    const bool is_same = facts.stat_hash != 0 && facts.stat_hash == thread_stat_hash(thread);
    if (!is_same && facts.start_ticks == thread_row(thread)->key.minor) {
        ledger_update(scan->ledger, thread, &facts);
    }
}
