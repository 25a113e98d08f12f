#include "collectors/task/readers.h"

#include "base/clock.h"
#include "base/privileges.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/mounts.h"
#include "collectors/reading/task_counts.h"
#include "collectors/task/scan/task_files.h"
#include "collectors/task/taskstats/taskstats.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    // Loading the BPF reader takes about as long as reading this many threads from /proc once.
    BPF_LOAD_IN_THREADS = 1000,
    // On a small machine, so many stand for a round with BPF. What /proc takes beyond is waste.
    BPF_ROUND_IN_THREADS = 10,
};

// /proc may be another pid namespace's, or a sandbox's imitation.
static bool is_own_proc(KernelFiles *files)
{
    Span text;
    uint64_t pid = 0;
    uint64_t run_wait_and_count[3] = {};
    uint64_t clock_nanoseconds = 0;
    return kernel_read_number(files, &pid, "proc/self/stat") && pid == (uint64_t)getpid() &&
           kernel_read(files, &text, "proc/self/schedstat") &&
           span_take_numbers(&text, run_wait_and_count, 3) == 3 && run_wait_and_count[2] > 0 &&
           read_cpu_clock(getpid(), &clock_nanoseconds);
}

// In a time namespace /proc shifts start times, and BPF does not.
static bool has_shifted_time(KernelFiles *files)
{
    Span text;
    Span line;
    int64_t seconds = 0;
    int64_t nanoseconds = 0;
    return kernel_read(files, &text, "proc/self/timens_offsets") &&
           span_find_line(text, "boottime", &line) && span_take_signed(&line, &seconds) &&
           span_take_signed(&line, &nanoseconds) && (seconds != 0 || nanoseconds != 0);
}

static bool is_mounted_with_hidepid(const Collection *collection)
{
    const Mount *mount = mount_that_holds(collection_mounts_if_any(collection), span_of("/proc/1"));
    return mount != NULL && strstr(mount->options, "hidepid=") != NULL;
}

// To see the first process proves that nothing is hidden, unless it is the user's own.
static bool hides_processes(const Collection *collection)
{
    Span text;
    struct stat first;
    if (!kernel_read(collection->files, &text, "proc/1/stat") ||
        !kernel_stat(collection->files, &first, "proc/1")) {
        return true;
    }
    return first.st_uid == geteuid() && !privileges_have(CAP_SYS_PTRACE) &&
           is_mounted_with_hidepid(collection);
}

void readers_open(Readers *readers, Collection *collection)
{
    KernelFiles *files = collection->files;
    readers->has_io_accounting = !collection->is_live || kernel_path_exists(files, "proc/self/io");
    readers->is_native = collection->is_live && is_own_proc(files);
    readers->hides_processes = collection->is_live && hides_processes(collection);
    readers->may_use_file_capabilities = readers->is_native && !readers->hides_processes;
    readers->has_tried_bpf = true;
    readers->bpf_error = readers->taskstats_error = EOPNOTSUPP;
    file_capabilities_enable(readers->may_use_file_capabilities);
    readers->has_net_admin = privileges_have(CAP_NET_ADMIN);
    if (readers->may_use_file_capabilities && collection->task_reader != TASK_READER_PROC) {
        readers->has_tried_bpf =
            collection->task_reader == TASK_READER_TASKSTATS || has_shifted_time(files);
        readers->taskstats = taskstats_new();
        readers->taskstats_error = errno;
        readers->exits = readers->taskstats != NULL ? exits_new(files) : NULL;
    }
    file_capabilities_enable(false);
}

void readers_close(Readers *readers)
{
    taskstats_free(readers->taskstats);
    bpf_reader_free(readers->bpf);
    exits_free(readers->exits);
    *readers = (Readers){};
}

// It does once /proc has wasted as much as loading it takes, or is about to.
static bool bpf_pays(const Readers *readers, const Collection *collection, const Ledger *ledger)
{
    if (collection->wants->only_watched) {
        return ledger_count_threads(ledger) >= BPF_LOAD_IN_THREADS;
    }
    return readers->wasted_nanoseconds > BPF_LOAD_IN_THREADS * readers->thread_nanoseconds ||
           task_counts_read(collection->files).threads >= BPF_LOAD_IN_THREADS;
}

void readers_choose(Readers *readers, const Collection *collection, const Ledger *ledger)
{
    if (readers->has_tried_bpf ||
        !(collection->task_reader == TASK_READER_BPF || bpf_pays(readers, collection, ledger))) {
        return;
    }
    readers->has_tried_bpf = true;
    readers->bpf = bpf_reader_new((size_t)task_counts_read(collection->files).threads);
    readers->bpf_error = errno;
}

// The first round reads every thread, and so tells how quick this machine is.
static void scan_proc(Readers *readers, Scan *scan)
{
    const int64_t start = clock_thread_cpu_nanoseconds();
    proc_reader_scan(&readers->proc, scan);
    const int64_t cost = clock_thread_cpu_nanoseconds() - start;
    if (scan->round == 1) {
        readers->thread_nanoseconds = cost / (int64_t)MAX(ledger_count_threads(scan->ledger), 1);
    } else if (!scan->collection->moment->is_baseline) {
        const int64_t waste = cost - BPF_ROUND_IN_THREADS * readers->thread_nanoseconds;
        readers->wasted_nanoseconds = MAX(readers->wasted_nanoseconds + waste, 0);
    }
}

void readers_scan(Readers *readers, Scan *scan)
{
    scan->taskstats = readers->taskstats;
    if (readers->bpf != NULL && !bpf_reader_scan(readers->bpf, scan)) {
        readers->bpf_error = errno;
        bpf_reader_free(readers->bpf);
        readers->bpf = NULL;
        scan->reads_everything = true;
    }
    if (readers->bpf == NULL) {
        scan_proc(readers, scan);
    }
    taskstats_flush(scan);
}

bool readers_go_beyond_proc(const Readers *readers)
{
    return readers->bpf != NULL || readers->taskstats != NULL;
}

static void report_refused_choice(const Readers *readers, Collection *collection)
{
    if (collection->task_reader == TASK_READER_BPF && readers->bpf == NULL) {
        collection_fail(collection, readers->bpf_error, "the BPF task reader");
        collection_advise(collection, "it needs libbpf, the kernel's BTF, CAP_BPF and CAP_PERFMON");
    } else if (collection->task_reader == TASK_READER_TASKSTATS && readers->taskstats == NULL) {
        collection_fail(collection, readers->taskstats_error, "the taskstats task reader");
        collection_advise(collection, "it needs CAP_NET_ADMIN, outside any user namespace");
    }
}

static const char *method_in_use(const Readers *readers)
{
    if (readers->bpf != NULL) {
        return "bpf";
    }
    return readers->taskstats != NULL ? "taskstats" : "proc";
}

// Even root is refused some processes: by a security module, or outside its user namespace.
static void report_forbidden_io(const Scan *scan)
{
    Collection *collection = scan->collection;
    const size_t count = scan_count_forbidden_io(scan);
    if (count > 0 && privileges_have(CAP_SYS_PTRACE) &&
        (privileges_have(CAP_DAC_READ_SEARCH) || privileges_have(CAP_DAC_OVERRIDE))) {
        collection_partial(collection, "processes whose I/O the kernel withholds: %zu", count);
    } else if (count > 0) {
        collection_partial(collection, "other users' I/O is not permitted");
    }
}

void readers_advise_taskstats(Collection *collection)
{
    if (collection->task_reader == TASK_READER_PROC) {
        collection_advise_root(collection, "run as root, without --task-reader proc",
                               "leave out --task-reader proc");
    } else {
        collection_advise_root(collection, "run as root, or with CAP_NET_ADMIN",
                               "it takes CAP_NET_ADMIN, outside any container");
    }
}

void readers_report(const Readers *readers, const Scan *scan)
{
    Collection *collection = scan->collection;
    collection->status.method = method_in_use(readers);
    if (!collection->is_live) {
        return;
    }
    if (readers->hides_processes) {
        collection_partial(collection, "the view is partial: hidepid hides other users' processes");
    }
    if (!readers->has_io_accounting) {
        collection_partial(collection, "this kernel does not count tasks' I/O");
    } else if (!readers_go_beyond_proc(readers)) {
        report_forbidden_io(scan);
    }
    if (readers->exits == NULL) {
        collection_partial(
            collection, "processes that live less than an interval are missed, and so are crashes");
    }
    if (readers->exits == NULL &&
        (!readers->has_net_admin || collection->task_reader == TASK_READER_PROC)) {
        readers_advise_taskstats(collection);
    }
    if (readers->hides_processes) {
        collection_advise_root(collection, "run as root, or join the group that /proc's gid= names",
                               "add CAP_SYS_PTRACE, or join the group that /proc's gid= names");
    } else {
        report_refused_choice(readers, collection);
    }
}
