#include "control/task_control.h"

#include "base/allocate.h"
#include "base/key_map.h"
#include "base/span.h"
#include "base/stat_line.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    IO_PRIORITY_OF_THREAD = 1,
    IO_CLASS_SHIFT = 13,
    // A thread that is born meanwhile may have copied the old value, so the list is read again.
    MAX_PASSES = 4,
};

// These return 0 or an error number.

static int check_start_time(int process, const char *stat_path, uint64_t start_ticks)
{
    const int file = openat(process, stat_path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno;
    }
    char text[1024] = {};
    const ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    const Span line = {text, length > 0 ? (size_t)length : 0};
    uint64_t ticks = 0;
    return stat_line_number(line, STAT_LINE_START_TICKS, &ticks) && ticks == start_ticks ? 0
                                                                                         : ESRCH;
}

static int step_nice(pid_t tid, int step)
{
    errno = 0;
    const int nice = getpriority(PRIO_PROCESS, (id_t)tid);
    return errno == 0 && setpriority(PRIO_PROCESS, (id_t)tid, nice + step) == 0 ? 0 : errno;
}

// These calls take no descriptor, so each follows at once on a sign of the thread's life.
static int change_thread(pid_t tid, const Change *change)
{
    long result = 0;
    if (change->kind == CHANGE_NICE_BY) {
        return step_nice(tid, change->value);
    }
    if (change->kind == CHANGE_NICE) {
        result = setpriority(PRIO_PROCESS, (id_t)tid, change->value);
    } else if (change->kind == CHANGE_IO_PRIORITY) {
        result = syscall(SYS_ioprio_set, IO_PRIORITY_OF_THREAD, tid,
                         (int)change->io_class << IO_CLASS_SHIFT | change->value);
    } else {
        result = sched_setaffinity(tid, sizeof change->cpus, change->cpus);
    }
    return result == 0 ? 0 : errno;
}

static int change_new_threads(DIR *threads, const Change *change, KeyMap *done)
{
    int failure = 0;
    rewinddir(threads);
    for (const struct dirent *entry; (entry = readdir(threads)) != NULL;) {
        Span name = span_of(entry->d_name);
        Key tid = {};
        if (span_take_unsigned(&name, &tid.major) && key_map_get(done, tid) == NULL &&
            faccessat(dirfd(threads), entry->d_name, F_OK, 0) == 0) {
            key_map_put(done, tid, done);
            const int result = change_thread((pid_t)tid.major, change);
            failure = result != 0 && result != ESRCH ? result : failure;
        }
    }
    return failure;
}

static int change_every_thread(int process, const Change *change)
{
    const int folder = openat(process, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return errno;
    }
    DIR *threads = allocation_checked(fdopendir(folder));
    KeyMap done = {};
    // A step must not be taken twice, as it would be by the child of a thread that took it.
    const int passes = change->kind == CHANGE_NICE_BY ? 1 : MAX_PASSES;
    int failure = 0;
    size_t count = SIZE_MAX;
    for (int pass = 0; pass < passes && failure == 0 && done.count != count; pass++) {
        count = done.count;
        failure = change_new_threads(threads, change, &done);
    }
    failure = done.count == 0 ? ESRCH : failure;
    key_map_free(&done, NULL);
    closedir(threads);
    return failure;
}

static int change_process(int process, const TaskIdentity *task, const Change *change)
{
    int failure = check_start_time(process, "stat", task->process_start_ticks);
    if (failure != 0) {
        return failure;
    }
    if (change->kind == CHANGE_SIGNAL) {
        // A process's folder serves as its pidfd.
        return syscall(SYS_pidfd_send_signal, process, change->value, NULL, 0) == 0 ? 0 : errno;
    }
    if (task->tid == 0) {
        return change_every_thread(process, change);
    }
    char path[32];
    snprintf(path, sizeof path, "task/%d/stat", task->tid);
    failure = check_start_time(process, path, task->thread_start_ticks);
    return failure != 0 ? failure : change_thread(task->tid, change);
}

// Where /proc belongs to another pid namespace, its ids mean other tasks to the system calls.
static bool proc_has_our_ids(void)
{
    char text[16] = {};
    return readlink("/proc/self", text, sizeof text - 1) > 0 && strtol(text, NULL, 10) == getpid();
}

static bool explain(int failure, const Change *change, Error *error)
{
    const bool is_of_nice = change->kind == CHANGE_NICE || change->kind == CHANGE_NICE_BY;
    if (failure == ESRCH || failure == ENOENT) {
        return fail(error, "it has exited");
    }
    if (failure == EACCES && is_of_nice) {
        return fail(error, "only root may lower a nice value");
    }
    if (failure == EPERM && change->io_class == IO_CLASS_REALTIME) {
        return fail(error, "only root may choose the real-time class");
    }
    if (failure == EPERM || failure == EACCES) {
        return fail(error, geteuid() == 0 ? "not permitted here, even to root"
                                          : "not permitted: that takes its owner, or root");
    }
    if (failure == EINVAL && change->kind == CHANGE_AFFINITY) {
        return fail(error, "it may use none of those CPUs, or the kernel has bound it to its own");
    }
    if (failure == ENOSYS && change->kind == CHANGE_SIGNAL) {
        return fail(error, "signalling safely needs pidfds, which this kernel lacks");
    }
    errno = failure;
    return fail(error, "%m");
}

bool task_change(const TaskIdentity *task, const Change *change, Error *error)
{
    if (!proc_has_our_ids()) {
        return fail(error, "/proc shows another pid namespace than usetop's own");
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", task->pid);
    const int process = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (process < 0) {
        return explain(errno, change, error);
    }
    const int failure = change_process(process, task, change);
    close(process);
    return failure == 0 || explain(failure, change, error);
}
