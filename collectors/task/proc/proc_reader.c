#include "collectors/task/proc/proc_reader.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/reading/task_counts.h"
#include "collectors/task/proc/proc_threads.h"
#include "collectors/task/scan/descriptions.h"
#include "collectors/task/scan/schedule.h"
#include "tables/system.h"

#include <errno.h>
#include <sys/param.h>

enum {
    // Trying a pid costs about as much as listing one, so with more forks than this, list /proc.
    MOST_PIDS_TO_TRY = 1000,
    // A pid is taken a moment before its process can be found, so the newest are tried again.
    NEWEST_PIDS = 64,
    // Sleeping side threads are reviewed in turn, this often...
    ROUNDS_PER_THREAD_REVIEW = 9,
    // ...but at most this many a round...
    THREAD_REVIEWS = 16,
    // ...or this many while the kernel keeps counting runnable threads that the rows lack.
    URGENT_THREAD_REVIEWS = 1000,
    UNEXPLAINED_ROUNDS = 3,
    ROUNDS_PER_SEARCH = 30,
};

static void list_processes(Scan *scan)
{
    DIR *directory = kernel_open_directory(scan->collection->files, "proc");
    if (directory == NULL) {
        collection_fail(scan->collection, errno, "/proc");
        return;
    }
    for (int32_t pid; (pid = next_task_id(directory)) != 0;) {
        if (ledger_process(scan->ledger, pid) == NULL) {
            proc_read_whole_process(scan, pid);
        }
    }
    closedir(directory);
}

// Only a process's main thread has a process clock.
static void try_pids(Scan *scan, uint64_t first, uint64_t last)
{
    for (int32_t pid = (int32_t)first; pid <= (int32_t)last; pid++) {
        uint64_t ignored = 0;
        if (ledger_thread(scan->ledger, pid) == NULL && read_cpu_clock(pid, &ignored)) {
            proc_read_whole_process(scan, pid);
        }
    }
}

static bool are_few_and_in_order(const ProcReader *reader, uint64_t forks, uint64_t last_pid)
{
    // In a pid namespace, others fork and its last pid stays. A whole wrap shows in the forks.
    const bool has_risen =
        last_pid > reader->last_pid || (last_pid == reader->last_pid && forks > 0);
    return reader->last_pid > 0 && has_risen && last_pid - reader->last_pid <= MOST_PIDS_TO_TRY &&
           forks - reader->forks <= MOST_PIDS_TO_TRY;
}

// Pids are handed out in order, so the new processes lie between the last pid then and now.
static void discover_processes(ProcReader *reader, Scan *scan, const TaskCounts *counts)
{
    const Row *system = draft_peek(scan->collection->draft, &system_table, (Key){});
    const uint64_t forks = row_number(system, SYSTEM_FORKS);
    const bool forked = forks == 0 || forks != reader->forks;
    const uint64_t last_pid = forked ? counts->last_pid : reader->last_pid;
    const bool is_list_old =
        scan->now_nanoseconds - reader->listed_nanoseconds > REVIEW_NANOSECONDS;
    if (!scan->is_native || scan->reads_everything || is_list_old ||
        (forked && !are_few_and_in_order(reader, forks, last_pid))) {
        list_processes(scan);
        reader->listed_nanoseconds = scan->now_nanoseconds;
    } else {
        // A program that chooses its pid can be given the last one again.
        try_pids(scan, forked ? MIN(reader->unsure_from_pid, last_pid) : reader->unsure_from_pid,
                 last_pid);
    }
    const uint64_t unsure_pids = last_pid != reader->last_pid ? MIN(NEWEST_PIDS, last_pid) : 0;
    reader->unsure_from_pid = last_pid + 1 - unsure_pids;
    reader->forks = forks;
    reader->last_pid = last_pid;
}

// An id may be that of a side thread, whose status names its process.
static void discover_watched_processes(Scan *scan)
{
    const Wants *wants = scan->collection->wants;
    for (size_t index = 0; index < wants->watched_count; index++) {
        const int32_t id = wants->watched[index].pid;
        Span status;
        uint64_t pid = 0;
        if (ledger_thread(scan->ledger, id) == NULL &&
            kernel_read(scan->collection->files, &status, "proc/%d/status", id) &&
            span_find_number(status, "Tgid:", &pid) &&
            ledger_process(scan->ledger, (int32_t)pid) == NULL) {
            proc_read_whole_process(scan, (int32_t)pid);
        }
    }
}

// A thread that waits for a CPU or for I/O changes state without running.
static void review_waiting_threads(Scan *scan, const Process *process)
{
    const ThreadList *threads = process_threads(process);
    for (size_t index = 0; index < threads->count && process_count_waiting(process) > 0; index++) {
        Thread *thread = threads->items[index];
        if ((thread_state(thread) == 'R' || thread_state(thread) == 'D') &&
            !thread_is_edited(thread)) {
            proc_review_thread(scan, thread);
        }
    }
}

// Mostly nothing has changed, and then no row is touched.
static void review_process(Scan *scan, Process *process)
{
    Thread *leader = process_threads(process)->items[0];
    if (!thread_is_edited(leader)) {
        proc_review_thread(scan, leader);
    }
    if (!process_is_kernel(process) && !process_has_due_read(process, DUE_READ_CGROUP) &&
        take_cgroup_review(scan, process) && read_changed_cgroups(scan, process, &(Span){})) {
        ledger_add_due_reads(scan->ledger, process, DUE_READ_CGROUP);
    }
}

// Returns how many of its threads are waiting.
static size_t visit_process(Scan *scan, Process *process)
{
    const int32_t pid = process_pid(process);
    uint64_t clock_nanoseconds = 0;
    if (!scan->is_native || scan->reads_everything) {
        proc_read_whole_process(scan, pid);
    } else if (!read_cpu_clock(pid, &clock_nanoseconds)) {
        ledger_process_ended(scan->ledger, process);
    } else if (clock_nanoseconds != process_times(process)->clock_nanoseconds) {
        proc_read_threads_that_ran(scan, process, clock_nanoseconds);
    }
    size_t waiting = process_count_waiting(process);
    if (waiting > 0) {
        review_waiting_threads(scan, process);
        waiting = process_count_waiting(process);
    }
    if (is_review_due(scan, process)) {
        review_process(scan, process);
        waiting = process_count_waiting(process);
    }
    return waiting;
}

static void review_watched(Scan *scan)
{
    const Wants *wants = scan->collection->wants;
    for (size_t index = 0; index < wants->watched_count; index++) {
        Thread *thread = watched_thread(scan, wants->watched[index]);
        if (thread == NULL || is_iterated(scan, thread_process(thread))) {
            continue;
        }
        if (!thread_is_edited(thread)) {
            proc_review_thread(scan, thread);
        }
        if (wants_detail(wants, DETAIL_FRESH_CGROUPS)) {
            ledger_add_due_reads(scan->ledger, thread_process(thread), DUE_READ_CGROUP);
        }
    }
}

static void review_side_threads(ProcReader *reader, Scan *scan, size_t reviews)
{
    const ProcessList *processes = ledger_processes(scan->ledger);
    for (size_t passed = 0; reviews > 0 && passed <= processes->count && processes->count > 0;) {
        const ThreadList *threads =
            process_threads(processes->items[reader->next_process % processes->count]);
        if (++reader->next_thread >= threads->count) {
            reader->next_process = (reader->next_process + 1) % processes->count;
            reader->next_thread = 0;
            passed++;
        } else if (!thread_is_edited(threads->items[reader->next_thread])) {
            proc_review_thread(scan, threads->items[reader->next_thread]);
            reviews--;
        }
    }
}

// A thread that was woken but gets no CPU moves no clock. Only the kernel's count gives it away.
static bool suspects_starved_thread(ProcReader *reader, const TaskCounts *counts,
                                    size_t waiting_threads)
{
    const bool is_explained = counts->running <= waiting_threads;
    reader->unexplained_rounds = is_explained ? 0 : reader->unexplained_rounds + 1;
    // Short wake-ups leave the same gap, so the search rests again after a few rounds.
    const unsigned phase = reader->unexplained_rounds % ROUNDS_PER_SEARCH;
    return phase >= UNEXPLAINED_ROUNDS && phase < 2 * UNEXPLAINED_ROUNDS;
}

static size_t count_usual_reviews(const Ledger *ledger)
{
    const size_t threads = ledger_count_threads(ledger);
    const size_t side_threads = threads - MIN(threads, ledger_processes(ledger)->count);
    return MIN(side_threads / ROUNDS_PER_THREAD_REVIEW + 1, THREAD_REVIEWS);
}

void proc_reader_scan(ProcReader *reader, Scan *scan)
{
    const ProcessList *processes = ledger_processes(scan->ledger);
    const TaskCounts counts = task_counts_read(scan->collection->files);
    scan->is_machine_still = scan->is_native && counts.running == 1;
    size_t waiting_threads = 0;
    for (size_t index = 0, known = processes->count; index < known; index++) {
        Process *process = processes->items[index];
        if (!process_is_gone(process)) {
            waiting_threads += visit_process(scan, process);
        }
    }
    if (scan->is_native && scan->collection->wants->only_watched) {
        discover_watched_processes(scan);
    } else {
        discover_processes(reader, scan, &counts);
    }
    if (scan->is_native && !scan->reads_everything) {
        review_watched(scan);
        const bool is_urgent = suspects_starved_thread(reader, &counts, waiting_threads);
        review_side_threads(reader, scan,
                            is_urgent ? URGENT_THREAD_REVIEWS : count_usual_reviews(scan->ledger));
    }
}

size_t proc_reader_scan_uniterated(Scan *scan, bool looks_for_new)
{
    const ProcessList *processes = ledger_processes(scan->ledger);
    const size_t known = processes->count;
    if (looks_for_new) {
        list_processes(scan);
    }
    size_t threads = 0;
    for (size_t index = 0; index < processes->count; index++) {
        Process *process = processes->items[index];
        if (!is_iterated(scan, process) && !process_is_gone(process)) {
            if (index < known) {
                visit_process(scan, process);
            }
            threads += process_count_threads(process);
        }
    }
    review_watched(scan);
    return threads;
}
