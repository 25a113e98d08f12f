#include "collectors/task/scan/descriptions.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/task/scan/proc_text.h"
#include "collectors/task/scan/schedule.h"
#include "collectors/task/scan/task_files.h"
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

bool read_changed_cgroups(const Scan *scan, const Process *process, Span *lines)
{
    const char *known = row_text(process_row(scan->ledger, process), TASK_CGROUP_LINES);
    return kernel_read_short(scan->collection->files, lines, "proc/%d/cgroup",
                             process_living_tid(process)) &&
           !span_equals(*lines, known != NULL ? known : "") && lines->length > 0;
}

// `neighbour` is the row that was read before. Processes that started together share a cgroup.
static void read_cgroup(Scan *scan, const Process *process, Row *row, const Row *neighbour)
{
    Span lines;
    if (read_changed_cgroups(scan, process, &lines)) {
        row_set_text_like(row, TASK_CGROUP_LINES, lines, neighbour);
        if (neighbour != NULL && row_cell_equals(row, neighbour, TASK_CGROUP_LINES)) {
            row_copy_cell(row, neighbour, TASK_CGROUP);
        } else {
            row_set_text_like(row, TASK_CGROUP, cgroup_main_path(lines), neighbour);
        }
    }
}

// The folder belongs to the effective user, and asking is far cheaper than reading status. If the
// process is reaped meanwhile the answer is root, so a new root is asked for twice.
static bool stat_process_folder(const Scan *scan, const Process *process, struct stat *status)
{
    KernelFiles *files = scan->collection->files;
    const bool is_known_root = !process_has_stale_user(process) &&
                               row_number(process_row(scan->ledger, process), TASK_UID) == 0;
    return kernel_stat(files, status, "proc/%d/", process_pid(process)) &&
           (status->st_uid != 0 || is_known_root ||
            kernel_stat(files, status, "proc/%d/", process_pid(process)));
}

static void read_user(Scan *scan, Names *names, Process *process)
{
    TaskFacts facts;
    facts_begin(&facts, process_pid(process), process_pid(process));
    struct stat status;
    Span text;
    // The BPF reader has brought it, and a kernel thread's is 0.
    if (is_iterated(scan, process) || (process_is_kernel(process) && scan->is_native)) {
        facts_set(&facts, TASK_UID, row_number(process_row(scan->ledger, process), TASK_UID));
    } else if (scan->collection->is_live && stat_process_folder(scan, process, &status)) {
        facts_set(&facts, TASK_UID, status.st_uid);
    } else if (kernel_read_short(scan->collection->files, &text, "proc/%d/status",
                                 process_pid(process))) {
        parse_task_status(text, &facts);
    }
    if (facts_know(&facts, TASK_UID)) {
        const uint32_t uid = (uint32_t)facts.values[TASK_UID];
        ledger_set_user(scan->ledger, process, uid, names_user(names, scan, uid));
    }
}

static void read_other_users(Scan *scan, Process *process)
{
    enum { REAL_ID, EFFECTIVE_ID, SAVED_ID, FILESYSTEM_ID, USER_ID_COUNT };
    Span text;
    Span line;
    uint64_t ids[USER_ID_COUNT];
    if (kernel_read_short(scan->collection->files, &text, "proc/%d/status", process_pid(process)) &&
        span_find_line(text, "Uid:", &line) &&
        span_take_numbers(&line, ids, USER_ID_COUNT) == USER_ID_COUNT) {
        Row *row = ledger_edit_process(scan->ledger, process);
        row_set(row, TASK_REAL_UID, ids[REAL_ID]);
        row_set(row, TASK_SAVED_UID, ids[SAVED_ID]);
        row_set(row, TASK_FILESYSTEM_UID, ids[FILESYSTEM_ID]);
    }
}

// Since Linux 6.2 the folder's size is the count, for any user. Before, it has to be listed.
static void count_open_files(const Scan *scan, const Process *process, Row *row)
{
    const int32_t id = process_living_tid(process);
    struct stat status;
    if (scan->collection->is_live &&
        kernel_stat(scan->collection->files, &status, "proc/%d/fd", id) && status.st_size > 0) {
        row_set_signed(row, TASK_OPEN_FILES, status.st_size);
        return;
    }
    const bool may_list = is_review_due(scan, process) ||
                          process_rounds(process).born == scan->round || !scan->is_native ||
                          wants_detail(scan->collection->wants, DETAIL_OPEN_FILES);
    DIR *directory =
        may_list ? kernel_open_directory(scan->collection->files, "proc/%d/fd", id) : NULL;
    if (directory != NULL) {
        row_set(row, TASK_OPEN_FILES, 0);
        for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
            row_add(row, TASK_OPEN_FILES, entry->d_name[0] != '.');
        }
        closedir(directory);
    }
}

// The limit is expensive and seldom changes, so it is read again only when the count has risen.
static void read_open_files(Scan *scan, Process *process)
{
    Row *row = ledger_edit_process(scan->ledger, process);
    const uint64_t before = row_number(row, TASK_OPEN_FILES);
    count_open_files(scan, process, row);
    const uint64_t count = row_number(row, TASK_OPEN_FILES);
    // The BPF reader brings it with a new process.
    const bool has_risen = count > before && (before > 0 || !is_iterated(scan, process));
    Span text;
    uint64_t limit = 0;
    if ((has_risen || count * 2 > row_number(row, TASK_OPEN_FILES_LIMIT) || !scan->is_native) &&
        kernel_read_short(scan->collection->files, &text, "proc/%d/limits", process_pid(process)) &&
        span_find_number(text, "Max open files", &limit)) {
        row_set(row, TASK_OPEN_FILES_LIMIT, limit);
    }
}

// Only /proc has a kernel thread's whole name, and the work that a worker is doing.
static void read_kernel_thread_name(Scan *scan, const Process *process)
{
    Span text;
    TaskFacts facts;
    facts_begin(&facts, process_pid(process), process_pid(process));
    if (kernel_read_short(scan->collection->files, &text, "proc/%d/comm", process_pid(process)) &&
        text.length > 1) {
        facts_set_name(&facts, (Span){text.bytes, text.length - 1});
        ledger_update(scan->ledger, process_threads(process)->items[0], &facts);
    }
}

static void read_program(Scan *scan, Names *names, Process *process)
{
    if (!process_is_kernel(process) || process_rounds(process).born == scan->round) {
        read_user(scan, names, process);
    }
    if (wants_detail(scan->collection->wants, DETAIL_ALL_USER_IDS)) {
        read_other_users(scan, process);
    }
    if (!process_is_kernel(process)) {
        names_ask_command(names, scan, process);
        read_open_files(scan, process);
    } else if (is_iterated(scan, process)) {
        read_kernel_thread_name(scan, process);
    }
    note_program_read(scan, process);
}

static bool is_busy(const Thread *thread)
{
    const Row *now = thread_row(thread);
    const Row *before = thread_previous_row(thread);
    const uint64_t rise = row_number(now, TASK_RUN_TIME) + row_number(now, TASK_RUN_WAIT) -
                          row_number(before, TASK_RUN_TIME) - row_number(before, TASK_RUN_WAIT);
    return thread_state(thread) == 'R' || (before != NULL && rise >= busy_microseconds);
}

// Where the readers leave these out, a rule can have them for the few threads that it looks at.
// They are no part of the process's sums.
static void read_switch_kinds(Scan *scan, const Thread *thread, Row *row)
{
    TaskFacts facts;
    facts_begin(&facts, process_pid(thread_process(thread)), thread_tid(thread));
    row_forget(row, TASK_VOLUNTARY_SWITCHES);
    row_forget(row, TASK_FORCED_SWITCHES);
    Span text;
    if (wants_detail(scan->collection->wants, DETAIL_BUSY_SWITCH_KINDS) && is_busy(thread) &&
        scan_read_thread_file(scan, thread, &facts, THREAD_STATUS, &text) &&
        parse_task_status(text, &facts) && facts_know(&facts, TASK_VOLUNTARY_SWITCHES)) {
        row_set(row, TASK_VOLUNTARY_SWITCHES, facts_get(&facts, TASK_VOLUNTARY_SWITCHES));
        row_set(row, TASK_FORCED_SWITCHES, facts_get(&facts, TASK_FORCED_SWITCHES));
    }
}

static void describe_thread(Scan *scan, Thread *thread)
{
    Row *row = ledger_edit_thread(scan->ledger, thread);
    Span text;
    if (thread_state(thread) == 'D' && !row_knows(row, TASK_WAIT_CHANNEL) &&
        kernel_read_short(scan->collection->files, &text, "proc/%d/task/%d/wchan",
                          process_pid(thread_process(thread)),
                          thread_tid(thread)) &&
        text.length > 1) { // "0" is all that it says without permission.
        row_set_text(row, TASK_WAIT_CHANNEL, span_trim(text));
    }
    if (!scan->has_switch_kinds) {
        read_switch_kinds(scan, thread, row);
    }
    cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];
    if (scan->is_native && is_busy(thread) &&
        sched_getaffinity(thread_tid(thread), sizeof cpus, cpus) == 0) {
        row_set_signed(row, TASK_ALLOWED_CPUS, CPU_COUNT_S(sizeof cpus, cpus));
    }
}

// A screen that lists tasks without their command lines leaves those to the periodic review.
static bool is_program_due(const Scan *scan, const Process *process, uint32_t rounds_per_turn)
{
    const Wants *wants = scan->collection->wants;
    const bool is_stale = is_program_stale(scan, process);
    if (!is_stale || wants_detail(wants, DETAIL_OPEN_FILES)) {
        return is_stale;
    }
    if (wants->watched_count > 0 && !wants_detail(wants, DETAIL_FRESH_COMMANDS)) {
        return false;
    }
    return is_process_watched(scan, process) ||
           ((uint32_t)process_pid(process) + scan->round) % rounds_per_turn == 0;
}

static uint32_t count_rounds_per_turn(const Scan *scan, const ProcessList *edited)
{
    uint32_t stale = 0;
    for (size_t index = 0; index < edited->count; index++) {
        stale += is_program_stale(scan, edited->items[index]);
    }
    return stale / PROGRAM_READS + 1;
}

bool is_cgroup_due(const Scan *scan, const Process *process)
{
    const uint32_t born = process_rounds(process).born;
    const bool is_young = born > 1 && scan->round - born < YOUNG_ROUNDS;
    return process_has_due_read(process, DUE_READ_CGROUP) || is_young;
}

void describe_tasks(Scan *scan, Names *names)
{
    const ProcessList *processes = ledger_edited_processes(scan->ledger);
    const uint32_t rounds_per_turn = count_rounds_per_turn(scan, processes);
    const Row *neighbour = NULL;
    for (size_t index = 0; index < processes->count; index++) {
        Process *process = processes->items[index];
        if (process_is_gone(process)) {
            continue;
        }
        if (process_has_due_read(process, DUE_READ_PROGRAM) ||
            is_program_due(scan, process, rounds_per_turn)) {
            read_program(scan, names, process);
        }
        if (is_cgroup_due(scan, process)) {
            Row *row = ledger_edit_process(scan->ledger, process);
            read_cgroup(scan, process, row, neighbour);
            neighbour = row;
        }
    }
    const ThreadList *threads = ledger_edited_threads(scan->ledger);
    for (size_t index = 0; index < threads->count; index++) {
        if (!thread_is_gone(threads->items[index])) {
            describe_thread(scan, threads->items[index]);
        }
    }
}
