#include "collectors/task/scan.h"

#include "base/clock.h"
#include "base/scheduling.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/task/proc/proc_text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

// How many descriptors must stay free for another to be kept: a few for the other collectors, and
// more for active tasks when it is only a sleeper's.
typedef enum Keeping { KEEP_FOR_ACTIVE = 40, KEEP_FOR_SLEEPER = 300, KEEP_NOT = INT_MAX } Keeping;

// The files of a task that is ending can be empty.
static bool read_piece(const Scan *scan, int descriptor, Span *text)
{
    if (!kernel_read_piece(scan->collection->files, descriptor, text)) {
        return false;
    }
    errno = ESRCH;
    return text->length > 0;
}

static bool read_and_keep(Scan *scan, int descriptor, Keeping keeping, int *kept, Span *text)
{
    if (descriptor < 0) {
        return false;
    }
    const bool was_read = read_piece(scan, descriptor, text);
    const int error_number = errno;
    if (kept != NULL && descriptor > 0 && descriptor < kernel_descriptor_limit() - (int)keeping) {
        *kept = descriptor;
    } else {
        close(descriptor);
    }
    errno = error_number;
    return was_read;
}

static int open_thread_file(Scan *scan, const TaskFacts *ids, const char *name)
{
    KernelFiles *files = scan->collection->files;
    if (scan->is_in_large_process && scan->task_directory <= 0) {
        scan->task_directory = kernel_open(files, "proc/%d/task", ids->pid);
    }
    if (scan->task_directory > 0) {
        char path[32];
        snprintf(path, sizeof path, "%d/%s", ids->tid, name);
        return openat(scan->task_directory, path, O_RDONLY | O_CLOEXEC);
    }
    const int descriptor = kernel_open(files, "proc/%d/task/%d/%s", ids->pid, ids->tid, name);
    // A capture often has no task folders. Its processes then count as one thread each.
    if (descriptor < 0 && !scan->is_native && ids->tid == ids->pid &&
        !kernel_path_exists(files, "proc/%d/task/%d/stat", ids->pid, ids->tid)) {
        return kernel_open(files, "proc/%d/%s", ids->pid, name);
    }
    return descriptor;
}

bool scan_has_few_threads(const Scan *scan)
{
    enum { FEW_THREADS = 300 };
    return scan->ledger->threads_by_tid.count <= FEW_THREADS;
}

static Keeping keeping_for(const Scan *scan, const Thread *thread, ThreadFile file)
{
    const Ledger *ledger = scan->ledger;
    if (!scan->is_native) {
        return KEEP_NOT;
    }
    if (thread->watched_round == ledger->round ||
        (thread->runs_often && is_lately(ledger, thread->active_round))) {
        return KEEP_FOR_ACTIVE;
    }
    const bool is_swept =
        file == THREAD_SCHEDSTAT && is_lately(ledger, thread->process->swept_round);
    return is_swept || scan_has_few_threads(scan) ? KEEP_FOR_SLEEPER : KEEP_NOT;
}

bool scan_read_thread_file(Scan *scan, Thread *thread, const TaskFacts *ids, ThreadFile file,
                           Span *text)
{
    static const char *const names[] = {"schedstat", "stat", "io", "status"};
    int *kept = thread != NULL && file != THREAD_STATUS ? &thread->descriptors[file] : NULL;
    if (kept != NULL && *kept > 0) {
        return read_piece(scan, *kept, text);
    }
    const int descriptor = open_thread_file(scan, ids, names[file]);
    const Keeping keeping = kept != NULL ? keeping_for(scan, thread, file) : KEEP_NOT;
    if (keeping != KEEP_NOT) {
        thread->process->keeps_descriptors = true;
    }
    return read_and_keep(scan, descriptor, keeping, kept, text);
}

bool scan_read_process_file(Scan *scan, Process *process, ProcessFile file, Span *text)
{
    static const char *const names[] = {"io", "statm"};
    int *kept = &process->descriptors[file];
    if (*kept > 0) {
        return read_piece(scan, *kept, text);
    }
    const uint32_t round = scan->ledger->round;
    const bool keeps = scan->is_native && process->born_round < round &&
                       (process->active_round == round || process->watched_round == round);
    process->keeps_descriptors |= keeps;
    const int descriptor =
        kernel_open(scan->collection->files, "proc/%d/%s", process->pid, names[file]);
    return read_and_keep(scan, descriptor, keeps ? KEEP_FOR_ACTIVE : KEEP_NOT, kept, text);
}

int32_t next_task_id(DIR *directory)
{
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        Span name = span_of(entry->d_name);
        uint64_t id = 0;
        if (span_take_unsigned(&name, &id) && name.length == 0 && id > 0 && id <= INT32_MAX) {
            return (int32_t)id;
        }
    }
    return 0;
}

bool read_cpu_clock(int32_t pid, uint64_t *nanoseconds)
{
    // What clock_getcpuclockid computes, without the system call that it adds to check the pid.
    enum { SCHEDULER_CLOCK = 2 };
    const clockid_t clock = (clockid_t)(~(uint32_t)pid << 3 | SCHEDULER_CLOCK);
    struct timespec time;
    if (clock_gettime(clock, &time) != 0) {
        return false;
    }
    *nanoseconds = (uint64_t)nanoseconds_from_timespec(time);
    return true;
}

bool has_same_priority(const Thread *thread)
{
    Scheduling asked;
    if (!scheduling_get(thread->tid, &asked)) {
        return false;
    }
    enum { PRIORITY_OF_NICE_0 = 20 };
    const Row *row = thread_row(thread);
    if (asked.real_time_priority > 0) {
        return row_signed(row, TASK_PRIORITY) == -1 - (int64_t)asked.real_time_priority;
    }
    return asked.policy != SCHED_DEADLINE && row_signed(row, TASK_NICE) == asked.nice &&
           row_signed(row, TASK_PRIORITY) == PRIORITY_OF_NICE_0 + asked.nice;
}

bool scan_read_io_totals(Scan *scan, Process *process, TaskFacts *facts)
{
    Span text;
    facts_begin(facts, process->pid, process->pid);
    // Permission comes and goes with the process's user, so it is tried again only now and then.
    if (process->is_io_forbidden && !process->is_review_due && !(process->chores & CHORE_PROGRAM)) {
        facts->forbidden = IO_COLUMNS;
        return true;
    }
    const bool was_read = scan_read_process_file(scan, process, PROCESS_IO, &text);
    process->is_io_forbidden = !was_read && (errno == EACCES || errno == EPERM);
    if (!was_read || !parse_task_io(text, facts)) {
        facts->forbidden = process->is_io_forbidden ? IO_COLUMNS : 0;
        return true;
    }
    const uint64_t sum = facts_get(facts, TASK_READ) + facts_get(facts, TASK_WRITTEN) +
                         facts_get(facts, TASK_CANCELLED) + 1;
    if (sum == process->signatures.io) {
        return false;
    }
    process->signatures.io = sum;
    ledger_update_process(scan->ledger, process, facts);
    return true;
}

void scan_drop_unmeasured_delays(const Scan *scan, TaskFacts *facts)
{
    const uint64_t delay = facts_get(facts, TASK_BLOCK_DELAY) |
                           facts_get(facts, TASK_SWAPIN_DELAY) |
                           facts_get(facts, TASK_RECLAIM_DELAY);
    if (delay == 0 && facts->start_ticks < scan->delays_since_ticks) {
        facts->known &= ~DELAY_COLUMNS;
    }
}
