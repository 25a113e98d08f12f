#include "collectors/task/proc/proc_threads.h"

#include "base/clock.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/task/proc/proc_text.h"
#include "collectors/task/taskstats/taskstats.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    // From this many threads on, opening their files from the task folder pays.
    LARGE_PROCESS_THREADS = 16,
    // A busy process runs on while it is read, so its clock gets a few chances to be explained.
    CLOCK_ATTEMPTS = 4,
};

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
    if (thread != NULL) {
        thread->stat_round = scan->ledger->round;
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
    facts_begin(&facts, thread->process->pid, thread->tid);
    read_io(scan, thread, totals, &facts);
    Span text;
    if ((scan->wants_switch_kinds || !scan->collection->is_live) &&
        scan_read_thread_file(scan, thread, &facts, THREAD_STATUS, &text)) {
        parse_task_status(text, &facts);
    }
    ledger_update(scan->ledger, thread, &facts);
}

// Returns NULL if the thread has ended.
static Thread *read_identity(Scan *scan, int32_t pid, int32_t tid)
{
    Thread *known = ledger_thread(scan->ledger, tid);
    known = known != NULL && known->process->pid == pid ? known : NULL;
    TaskFacts facts;
    facts_begin(&facts, pid, tid);
    read_schedstat(scan, known, &facts);
    return read_stat(scan, known, &facts) ? ledger_report(scan->ledger, &facts) : NULL;
}

static void enter_process(Scan *scan, size_t threads)
{
    scan->is_in_large_process = scan->is_native && threads >= LARGE_PROCESS_THREADS;
}

static void leave_process(Scan *scan)
{
    scan->is_in_large_process = false;
    close_descriptors(&scan->task_directory, 1);
}

// Reads the threads that the ledger lacks.
static void discover_threads(Scan *scan, Process *process, const IoTotals *totals)
{
    DIR *directory = kernel_open_directory(scan->collection->files, "proc/%d/task", process->pid);
    if (directory == NULL) {
        return;
    }
    enter_process(scan, (size_t)row_number(process->edited, TASK_THREADS));
    for (int32_t tid; !process->is_gone && (tid = next_task_id(directory)) != 0;) {
        const Thread *known = ledger_thread(scan->ledger, tid);
        if (tid != process->pid && (known == NULL || known->process != process)) {
            Thread *thread = read_identity(scan, process->pid, tid);
            if (thread != NULL) {
                read_the_rest(scan, thread, totals);
            }
        }
    }
    closedir(directory);
}

static bool is_explained(const Process *process, uint64_t clock_nanoseconds)
{
    return process->threads_nanoseconds + process->unseen_nanoseconds == clock_nanoseconds;
}

// After reading every thread, what they leave of the clock as it was before is ended threads'.
static void note_unseen_time(Process *process, uint64_t clock_before)
{
    uint64_t clock_after = 0;
    if (is_explained(process, clock_before) || !read_cpu_clock(process->pid, &clock_after) ||
        is_explained(process, clock_after)) {
        return;
    }
    const uint64_t unseen = clock_before - process->threads_nanoseconds;
    if (clock_after == clock_before || (int64_t)unseen > (int64_t)process->unseen_nanoseconds) {
        process->unseen_nanoseconds = unseen;
        process->chores |= CHORE_TOTALS;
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
    Process *process = leader->process;
    process->clock_nanoseconds = clock_nanoseconds;
    IoTotals totals;
    scan_read_io_totals(scan, process, &totals.facts);
    totals.changed = true;
    read_the_rest(scan, leader, &totals);
    enter_process(scan, process->threads.count);
    for (size_t index = 1, known = process->threads.count; index < known; index++) {
        Thread *thread = read_identity(scan, pid, process->threads.items[index]->tid);
        if (thread != NULL) {
            read_the_rest(scan, thread, &totals);
        }
    }
    if (!scan->is_native ||
        row_number(process->edited, TASK_THREADS) != process_count_threads(process)) {
        discover_threads(scan, process, &totals);
    }
    leave_process(scan);
    if (scan->is_native) {
        note_unseen_time(process, clock_nanoseconds);
    }
}

// Reads schedstat alone, and lists the thread if that is the first sign of it having run.
static void check_run_time(Scan *scan, Thread *thread, ThreadList *moved)
{
    TaskFacts facts;
    facts_begin(&facts, thread->process->pid, thread->tid);
    if (!read_schedstat(scan, thread, &facts)) {
        if (!is_passing_failure(errno)) {
            ledger_thread_ended(scan->ledger, thread);
        }
    } else if (facts.run_nanoseconds != thread->run_nanoseconds) {
        if (thread->active_round != scan->ledger->round) {
            ARRAY_PUSH(moved, thread);
        }
        ledger_update(scan->ledger, thread, &facts);
    }
}

// The threads' run times add up to the clock exactly, so once they do, no other thread ran.
static bool check_threads(Scan *scan, Process *process, bool lively, ThreadList *moved)
{
    for (size_t index = 0; index < process->threads.count; index++) {
        Thread *thread = process->threads.items[index];
        if (!thread->is_gone && thread_is_lively(scan->ledger, thread) == lively) {
            check_run_time(scan, thread, moved);
            if (is_explained(process, process->clock_nanoseconds)) {
                return true;
            }
        }
    }
    return false;
}

// Those that ran lately are the likeliest, and usually spare reading the others.
static bool check_lively_threads(Scan *scan, Process *process, ThreadList *moved)
{
    for (int attempt = 0; attempt < CLOCK_ATTEMPTS; attempt++) {
        if (check_threads(scan, process, true, moved)) {
            return true;
        }
        // Short of the clock, some other thread ran. Past it, these ran on while they were read.
        const uint64_t read = process->threads_nanoseconds + process->unseen_nanoseconds;
        if (read < process->clock_nanoseconds || moved->count * 2 > process->threads.count ||
            !read_cpu_clock(process->pid, &process->clock_nanoseconds)) {
            return false;
        }
        if (is_explained(process, process->clock_nanoseconds)) {
            return true;
        }
    }
    return false;
}

static bool check_sleeping_threads(Scan *scan, Process *process, ThreadList *moved)
{
    const bool is_explained_now = check_threads(scan, process, false, moved);
    process->swept_round = scan->ledger->round;
    return is_explained_now;
}

static void read_moved_thread(Scan *scan, Thread *thread, const IoTotals *totals)
{
    TaskFacts facts;
    facts_begin(&facts, thread->process->pid, thread->tid);
    if (thread->is_gone || !read_stat(scan, thread, &facts)) {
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
    process->clock_nanoseconds = clock_nanoseconds;
    enter_process(scan, process->threads.count);
    ThreadList moved = {};
    const bool explained = check_lively_threads(scan, process, &moved) ||
                           check_sleeping_threads(scan, process, &moved);
    if (moved.count == 0) {
        ARRAY_PUSH(&moved, process->threads.items[0]); // For the number of threads.
    }
    IoTotals totals = {};
    totals.changed = !process->is_gone && scan_read_io_totals(scan, process, &totals.facts);
    for (size_t index = 0; index < moved.count; index++) {
        read_moved_thread(scan, moved.items[index], &totals);
    }
    free(moved.items);
    if (!process->is_gone &&
        row_number(process->edited, TASK_THREADS) > process_count_threads(process)) {
        discover_threads(scan, process, &totals);
    }
    leave_process(scan);
    if (!explained && !process->is_gone) {
        note_unseen_time(process, process->clock_nanoseconds);
    }
}

// A thread that was asleep, and is not runnable now, is asleep still. Its parent and memory are its
// main thread's business, and only a thread of its own process can rename it.
static bool can_only_change_priority(const Scan *scan, const Thread *thread)
{
    const Process *process = thread->process;
    const bool is_unwatched_side_thread =
        thread->tid != process->pid && thread->watched_round != scan->ledger->round;
    return scan->is_machine_still && (thread->state == 'S' || thread->state == 'I') &&
           (process->is_kernel ||
            (is_unwatched_side_thread && thread->stat_round > process->active_round));
}

void proc_review_thread(Scan *scan, Thread *thread)
{
    if (can_only_change_priority(scan, thread) && has_same_priority(thread)) {
        return;
    }
    TaskFacts facts;
    facts_begin(&facts, thread->process->pid, thread->tid);
    if (thread->is_gone || !read_stat(scan, thread, &facts)) {
        return;
    }
    // Its counters wait for the clock to say that it ran, so that they all move together.
    facts.known &= ~thread_counter_columns();
    if (facts.start_ticks == thread_row(thread)->key.minor) {
        ledger_update(scan->ledger, thread, &facts);
    }
}
