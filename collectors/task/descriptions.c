#include "collectors/task/descriptions.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/task/proc/proc_text.h"
#include "tables/cgroup_path.h"

#include <sched.h>

enum {
    // A program can rewrite its command line or open files whenever it runs. Of those that ran,
    // this many are read again in a round, in turn.
    PROGRAM_READS = 24,
    // A new process is often moved to its cgroup just after it starts.
    YOUNG_ROUNDS = 3,
    MOST_CPUS = 8192,
};

// A thread counts as busy from this much running or waiting between two reads.
static const uint64_t busy_microseconds = 10000;

// `neighbour` is the row that was read before. Processes that started together share a cgroup.
static void read_cgroup(Scan *scan, const Process *process, const Row *neighbour)
{
    const char *known = row_text(process->edited, TASK_CGROUP_LINES);
    Span lines;
    if (kernel_read(scan->collection->files, &lines, "proc/%d/cgroup", process->pid) &&
        !span_equals(lines, known != NULL ? known : "") && lines.length > 0) {
        row_set_text_like(process->edited, TASK_CGROUP_LINES, lines, neighbour);
        row_set_text_like(process->edited, TASK_CGROUP, cgroup_main_path(lines), neighbour);
    }
}

// The folder belongs to the effective user, and asking is far cheaper than reading status. If the
// process is reaped meanwhile the answer is root, so a new root is asked for twice.
static bool stat_process_folder(const Scan *scan, const Process *process, struct stat *status)
{
    KernelFiles *files = scan->collection->files;
    const bool is_known_root = process->uid == 0 && !process->is_user_stale;
    return kernel_stat(files, status, "proc/%d/", process->pid) &&
           (status->st_uid != 0 || is_known_root ||
            kernel_stat(files, status, "proc/%d/", process->pid));
}

static void read_user(Scan *scan, Names *names, Process *process)
{
    TaskFacts facts;
    facts_begin(&facts, process->pid, process->pid);
    struct stat status;
    Span text;
    if (scan->collection->is_live && stat_process_folder(scan, process, &status)) {
        facts_set(&facts, TASK_UID, status.st_uid);
    } else if (kernel_read(scan->collection->files, &text, "proc/%d/status", process->pid)) {
        parse_task_status(text, &facts);
    }
    if (facts_know(&facts, TASK_UID)) {
        names_set_process_user(names, scan, process, (uint32_t)facts.values[TASK_UID]);
    }
}

// Since Linux 6.2 the folder's size is the count, for any user. Before, it has to be listed.
static void count_open_files(const Scan *scan, const Process *process)
{
    struct stat status;
    if (scan->collection->is_live &&
        kernel_stat(scan->collection->files, &status, "proc/%d/fd", process->pid) &&
        status.st_size > 0) {
        row_set_signed(process->edited, TASK_OPEN_FILES, status.st_size);
        return;
    }
    const bool may_list = process->is_review_due || process->born_round == scan->ledger->round ||
                          !scan->is_native ||
                          wants_detail(scan->collection->wants, DETAIL_OPEN_FILES);
    DIR *directory =
        may_list ? kernel_open_directory(scan->collection->files, "proc/%d/fd", process->pid)
                 : NULL;
    if (directory != NULL) {
        row_set(process->edited, TASK_OPEN_FILES, 0);
        for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
            row_add(process->edited, TASK_OPEN_FILES, entry->d_name[0] != '.');
        }
        closedir(directory);
    }
}

// The limit is expensive and seldom changes, so it is read again only when the count has risen.
static void read_open_files(Scan *scan, const Process *process)
{
    Row *row = process->edited;
    const uint64_t before = row_number(row, TASK_OPEN_FILES);
    count_open_files(scan, process);
    const uint64_t count = row_number(row, TASK_OPEN_FILES);
    // The BPF reader brings it with a new process.
    const bool has_risen = count > before && (before > 0 || !process->is_iterated);
    Span text;
    uint64_t limit = 0;
    if ((has_risen || count * 2 > row_number(row, TASK_OPEN_FILES_LIMIT) || !scan->is_native) &&
        kernel_read(scan->collection->files, &text, "proc/%d/limits", process->pid) &&
        span_find_number(text, "Max open files", &limit)) {
        row_set(row, TASK_OPEN_FILES_LIMIT, limit);
    }
}

// Only /proc has a kernel thread's whole name, and the work that a worker is doing.
static void read_kernel_thread_name(Scan *scan, const Process *process)
{
    Span text;
    TaskFacts facts;
    facts_begin(&facts, process->pid, process->pid);
    if (kernel_read(scan->collection->files, &text, "proc/%d/comm", process->pid) &&
        text.length > 1) {
        facts_set_name(&facts, (Span){text.bytes, text.length - 1});
        ledger_update(scan->ledger, process->threads.items[0], &facts);
    }
}

static void read_program(Scan *scan, Names *names, Process *process)
{
    if (!process->is_kernel || process->born_round == scan->ledger->round) {
        read_user(scan, names, process);
    }
    if (!process->is_kernel) {
        names_ask_command(names, scan, process);
        read_open_files(scan, process);
    } else if (process->is_iterated) {
        read_kernel_thread_name(scan, process);
    }
    process->is_program_stale = false;
}

static bool is_busy(const Thread *thread)
{
    const Row *now = thread->edited;
    const uint64_t rise = row_number(now, TASK_RUN_TIME) + row_number(now, TASK_RUN_WAIT) -
                          row_number(thread->row, TASK_RUN_TIME) -
                          row_number(thread->row, TASK_RUN_WAIT);
    return thread->state == 'R' || (thread->row != NULL && rise >= busy_microseconds);
}

static void describe_thread(Scan *scan, const Thread *thread)
{
    Span text;
    if (thread->state == 'D' && !row_knows(thread->edited, TASK_WAIT_CHANNEL) &&
        kernel_read(scan->collection->files, &text, "proc/%d/task/%d/wchan", thread->process->pid,
                    thread->tid) &&
        text.length > 1) { // "0" is all that it says without permission.
        row_set_text(thread->edited, TASK_WAIT_CHANNEL, span_trim(text));
    }
    cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];
    if (scan->is_native && is_busy(thread) &&
        sched_getaffinity(thread->tid, sizeof cpus, cpus) == 0) {
        row_set_signed(thread->edited, TASK_ALLOWED_CPUS, CPU_COUNT_S(sizeof cpus, cpus));
    }
}

// A screen that lists tasks without their command lines leaves those to the periodic review.
static bool is_program_due(const Scan *scan, const Process *process, uint32_t rounds_per_turn)
{
    const Wants *wants = scan->collection->wants;
    const uint32_t round = scan->ledger->round;
    if (!process->is_program_stale || wants_detail(wants, DETAIL_OPEN_FILES)) {
        return process->is_program_stale;
    }
    if (wants->watched_count > 0 && !wants_detail(wants, DETAIL_FRESH_COMMANDS)) {
        return false;
    }
    return process->watched_round == round ||
           ((uint32_t)process->pid + round) % rounds_per_turn == 0;
}

static uint32_t count_rounds_per_turn(const ProcessList *edited)
{
    uint32_t stale = 0;
    for (size_t index = 0; index < edited->count; index++) {
        stale += edited->items[index]->is_program_stale;
    }
    return stale / PROGRAM_READS + 1;
}

void describe_tasks(Scan *scan, Names *names)
{
    Ledger *ledger = scan->ledger;
    const uint32_t rounds_per_turn = count_rounds_per_turn(&ledger->edited_processes);
    const Row *neighbour = NULL;
    for (size_t index = 0; index < ledger->edited_processes.count; index++) {
        Process *process = ledger->edited_processes.items[index];
        if (process->is_gone) {
            continue;
        }
        if ((process->chores & CHORE_PROGRAM) || is_program_due(scan, process, rounds_per_turn)) {
            read_program(scan, names, process);
        }
        const bool is_young =
            process->born_round > 1 && ledger->round - process->born_round < YOUNG_ROUNDS;
        if ((process->chores & CHORE_CGROUP) || is_young) {
            read_cgroup(scan, process, neighbour);
            neighbour = process->edited;
        }
    }
    for (size_t index = 0; index < ledger->edited_threads.count; index++) {
        if (!ledger->edited_threads.items[index]->is_gone) {
            describe_thread(scan, ledger->edited_threads.items[index]);
        }
    }
}
