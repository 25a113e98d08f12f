#include "collectors/task/scan/task_files.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/task/scan/proc_text.h"
#include "collectors/task/scan/schedule.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    THREAD_KEPT_FILES = THREAD_STATUS,
    // After so many of one process's files, more are likely, and opening its task folder pays.
    OPENS_BY_WHOLE_PATH = 2,
    // With no more threads than this on the machine, even sleepers keep their descriptors.
    FEW_THREADS = 300,
};

// A descriptor of 0 is closed.
typedef struct ThreadFiles {
    int descriptors[THREAD_KEPT_FILES];
    uint32_t stat_round;
} ThreadFiles;

typedef struct ProcessFiles {
    int descriptors[PROCESS_FILES];
    uint64_t io_signature;
    uint32_t swept_round;
    bool keeps_descriptors; // its own or its threads'
    bool is_io_forbidden;
} ProcessFiles;

// How many descriptors must stay free for another to be kept: a few for the other collectors, and
// more for active tasks when it is only a sleeper's.
typedef enum Keeping { KEEP_FOR_ACTIVE = 40, KEEP_FOR_SLEEPER = 300, KEEP_NOT = INT_MAX } Keeping;

static void close_descriptors(int descriptors[], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (descriptors[index] > 0) {
            close(descriptors[index]);
        }
        descriptors[index] = 0;
    }
}

static void close_thread(void *files)
{
    close_descriptors(((ThreadFiles *)files)->descriptors, THREAD_KEPT_FILES);
}

static void close_process(void *files)
{
    close_descriptors(((ProcessFiles *)files)->descriptors, PROCESS_FILES);
}

const SlotType task_files_slot = {sizeof(ProcessFiles), sizeof(ThreadFiles), close_process,
                                  close_thread};

static ThreadFiles *files_of_thread(const Scan *scan, const Thread *thread)
{
    return thread_slot(thread, scan->files_slot);
}

static ProcessFiles *files_of_process(const Scan *scan, const Process *process)
{
    return process_slot(process, scan->files_slot);
}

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
    if (scan->is_in_process && scan->opens_in_process++ == OPENS_BY_WHOLE_PATH) {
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

static bool has_few_threads(const Scan *scan)
{
    return ledger_count_threads(scan->ledger) <= FEW_THREADS;
}

static bool was_swept_lately(const Scan *scan, const Process *process)
{
    return is_lately(files_of_process(scan, process)->swept_round, scan->round);
}

static Keeping keeping_for(const Scan *scan, const Thread *thread, ThreadFile file)
{
    if (!scan->is_native) {
        return KEEP_NOT;
    }
    if (is_thread_watched(scan, thread) ||
        (thread_runs_often(thread) && is_lately(thread_active_round(thread), scan->round))) {
        return KEEP_FOR_ACTIVE;
    }
    const bool is_swept =
        file == THREAD_SCHEDSTAT && was_swept_lately(scan, thread_process(thread));
    return is_swept || has_few_threads(scan) ? KEEP_FOR_SLEEPER : KEEP_NOT;
}

bool scan_read_thread_file(Scan *scan, const Thread *thread, const TaskFacts *ids, ThreadFile file,
                           Span *text)
{
    static const char *const names[] = {"schedstat", "stat", "io", "status"};
    if (thread == NULL || file == THREAD_STATUS) {
        return read_and_keep(scan, open_thread_file(scan, ids, names[file]), KEEP_NOT, NULL, text);
    }
    ThreadFiles *files = files_of_thread(scan, thread);
    if (file == THREAD_STAT) {
        files->stat_round = scan->round;
    }
    int *kept = &files->descriptors[file];
    if (*kept > 0) {
        return read_piece(scan, *kept, text);
    }
    const Keeping keeping = keeping_for(scan, thread, file);
    files_of_process(scan, thread_process(thread))->keeps_descriptors |= keeping != KEEP_NOT;
    return read_and_keep(scan, open_thread_file(scan, ids, names[file]), keeping, kept, text);
}

bool scan_read_process_file(Scan *scan, const Process *process, ProcessFile file, Span *text)
{
    static const char *const names[] = {"io", "statm"};
    ProcessFiles *files = files_of_process(scan, process);
    int *kept = &files->descriptors[file];
    if (*kept > 0) {
        return read_piece(scan, *kept, text);
    }
    const ProcessRounds rounds = process_rounds(process);
    const bool keeps = scan->is_native && rounds.born < scan->round &&
                       (rounds.active == scan->round || is_process_watched(scan, process));
    files->keeps_descriptors |= keeps;
    const int descriptor =
        kernel_open(scan->collection->files, "proc/%d/%s", process_pid(process), names[file]);
    return read_and_keep(scan, descriptor, keeps ? KEEP_FOR_ACTIVE : KEEP_NOT, kept, text);
}

bool scan_read_io_totals(Scan *scan, Process *process, TaskFacts *facts)
{
    ProcessFiles *files = files_of_process(scan, process);
    Span text;
    facts_begin(facts, process_pid(process), process_pid(process));
    // Permission comes and goes with the process's user, so it is tried again only now and then.
    if (files->is_io_forbidden && !is_review_due(scan, process) &&
        !process_has_due_read(process, DUE_READ_PROGRAM)) {
        facts->forbidden = IO_COLUMNS;
        return true;
    }
    const bool was_read = scan_read_process_file(scan, process, PROCESS_IO, &text);
    files->is_io_forbidden = !was_read && (errno == EACCES || errno == EPERM);
    if (!was_read || !parse_task_io(text, facts)) {
        facts->forbidden = files->is_io_forbidden ? IO_COLUMNS : 0;
        return true;
    }
    const uint64_t sum = facts_get(facts, TASK_READ) + facts_get(facts, TASK_WRITTEN) +
                         facts_get(facts, TASK_CANCELLED) + 1;
    if (sum == files->io_signature) {
        return false;
    }
    files->io_signature = sum;
    ledger_update_process(scan->ledger, process, facts);
    return true;
}

void scan_enter_process(Scan *scan)
{
    scan_leave_process(scan);
    scan->is_in_process = scan->is_native;
}

void scan_leave_process(Scan *scan)
{
    scan->is_in_process = false;
    scan->opens_in_process = 0;
    close_descriptors(&scan->task_directory, 1);
}

void scan_note_sweep(const Scan *scan, const Process *process)
{
    files_of_process(scan, process)->swept_round = scan->round;
}

void scan_close_unused_files(const Scan *scan, const Process *process)
{
    ProcessFiles *files = files_of_process(scan, process);
    if (!files->keeps_descriptors || has_few_threads(scan) || was_swept_lately(scan, process)) {
        return;
    }
    files->keeps_descriptors = false;
    const ThreadList *threads = process_threads(process);
    for (size_t index = 0; index < threads->count; index++) {
        if (was_lately_active(scan, threads->items[index])) {
            files->keeps_descriptors = true;
        } else {
            close_thread(files_of_thread(scan, threads->items[index]));
        }
    }
    if (!files->keeps_descriptors) {
        close_process(files);
    }
}

uint32_t scan_stat_round(const Scan *scan, const Thread *thread)
{
    return files_of_thread(scan, thread)->stat_round;
}

size_t scan_count_forbidden_io(const Scan *scan)
{
    const ProcessList *processes = ledger_processes(scan->ledger);
    size_t count = 0;
    for (size_t index = 0; index < processes->count; index++) {
        const Process *process = processes->items[index];
        count += files_of_process(scan, process)->is_io_forbidden && !process_is_gone(process);
    }
    return count;
}
