// The syscall file gives a sleeper's registers without stopping it, and says "running" for one that
// is on a CPU or queued for one. Its numbers are those of the thread's own architecture. A call
// that a stop has interrupted goes on as restart_syscall, with its arguments still in place.
#include "collectors/waiting/thread_state.h"

#include "base/stat_line.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>

SleepingCall sleeping_call_numbered(int64_t number)
{
    // clang-format off
    switch (number) {
    case -1:
        return CALL_IS_FAULT;
    case SYS_restart_syscall:
        return CALL_IS_RESTARTED;
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg: case SYS_getdents64:
        return CALL_READS;
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg: case SYS_sendfile:
    case SYS_fsync: case SYS_fdatasync: case SYS_syncfs: case SYS_fallocate: case SYS_ftruncate:
        return CALL_WRITES;
    case SYS_accept4:
        return CALL_ACCEPTS;
    case SYS_connect:
        return CALL_CONNECTS;
    case SYS_flock: case SYS_fcntl:
        return CALL_LOCKS_FILE;
    case SYS_ppoll:
        return CALL_POLLS;
    case SYS_pselect6:
        return CALL_SELECTS;
    case SYS_epoll_pwait:
        return CALL_EPOLLS;
    case SYS_statfs: case SYS_chdir:
        return CALL_TAKES_PATH;
    case SYS_openat: case SYS_statx: case SYS_faccessat: case SYS_readlinkat: case SYS_unlinkat:
    case SYS_mkdirat: case SYS_renameat2:
        return CALL_TAKES_PATH_AT;
    case SYS_futex:
        return CALL_IS_FUTEX;
    case SYS_wait4:
        return CALL_WAITS_FOR_PID;
    case SYS_waitid:
        return CALL_WAITS_FOR_ID;
    case SYS_rt_sigsuspend: case SYS_rt_sigtimedwait:
        return CALL_AWAITS_SIGNAL;
    case SYS_nanosleep: case SYS_clock_nanosleep:
        return CALL_SLEEPS;
    case SYS_munmap: case SYS_mprotect: case SYS_mremap: case SYS_madvise: case SYS_brk:
    case SYS_mlock:
#ifdef SYS_mmap
    case SYS_mmap:
#endif
        return CALL_MAPS_MEMORY;
#ifdef SYS_accept
    case SYS_accept:
        return CALL_ACCEPTS;
#endif
#ifdef SYS_newfstatat
    case SYS_newfstatat:
        return CALL_TAKES_PATH_AT;
#endif
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
        return CALL_EPOLLS;
#endif
#ifdef __x86_64__
    case SYS_poll:
        return CALL_POLLS;
    case SYS_select:
        return CALL_SELECTS;
    case SYS_epoll_wait:
        return CALL_EPOLLS;
    case SYS_open: case SYS_stat: case SYS_lstat: case SYS_access: case SYS_unlink: case SYS_rename:
        return CALL_TAKES_PATH;
    case SYS_pause:
        return CALL_AWAITS_SIGNAL;
#endif
    default:
        return CALL_IS_UNKNOWN;
    }
    // clang-format on
}

bool thread_file_read(KernelFiles *files, WatchedTask task, const char *name, Span *text)
{
    return kernel_read_short(files, text, "proc/%d/task/%d/%s", task.pid, task.tid, name);
}

static uint64_t take_register(Span *text)
{
    uint64_t value = 0;
    span_take_prefix(text, " 0x");
    span_take_hex(text, &value);
    return value;
}

// False if it runs.
static bool parse_call(Span text, ThreadState *state)
{
    int64_t number = 0;
    if (!span_take_signed(&text, &number)) {
        return false;
    }
    for (size_t index = 0; number >= 0 && index < CALL_ARGUMENTS; index++) {
        state->arguments[index] = take_register(&text);
    }
    state->stack_pointer = take_register(&text);
    state->pc = take_register(&text);
    const bool is_32_bit = state->stack_pointer <= UINT32_MAX && state->pc <= UINT32_MAX;
    state->has_registers = state->pc != 0 && is_32_bit == (sizeof(void *) == sizeof(uint32_t));
    state->call = state->has_registers ? sleeping_call_numbered(number) : CALL_IS_UNKNOWN;
    return true;
}

static bool read_call(KernelFiles *files, ThreadState *state, Span *text)
{
    const bool is_read = thread_file_read(files, state->task, "syscall", text);
    state->is_call_hidden = !is_read && (errno == EACCES || errno == EPERM);
    return is_read;
}

bool thread_call_read(KernelFiles *files, WatchedTask task, ThreadState *state)
{
    *state = (ThreadState){task, 'S'};
    Span text;
    return read_call(files, state, &text) && parse_call(text, state);
}

bool thread_state_read_without_account(KernelFiles *files, WatchedTask task, ThreadState *state)
{
    *state = (ThreadState){task, 'R'};
    Span text;
    const bool knows_call = read_call(files, state, &text);
    if (!knows_call || parse_call(text, state)) {
        const char letter =
            thread_file_read(files, task, "stat", &text) ? stat_line_state(text) : '\0';
        if (letter == '\0') {
            return false;
        }
        // One that has woken since counts as it was.
        state->letter = knows_call && letter == 'R' ? 'S' : letter;
    }
    return state->letter != 'Z' && state->letter != 'X';
}

bool thread_state_read(KernelFiles *files, WatchedTask task, ThreadState *state)
{
    const bool is_alive = thread_state_read_without_account(files, task, state);
    Span text;
    uint64_t totals[3] = {};
    if (thread_file_read(files, task, "schedstat", &text)) {
        span_take_numbers(&text, totals, LENGTH_OF(totals));
    }
    state->account = (CpuAccount){totals[0], totals[1], totals[2]};
    return is_alive;
}

void threads_of(KernelFiles *files, pid_t pid, PidList *tids)
{
    directory_ids_list(kernel_open_directory(files, "proc/%d/task", pid), tids);
}

void children_of(KernelFiles *files, pid_t pid, PidList *pids)
{
    PidList tids = {};
    threads_of(files, pid, &tids);
    for (size_t index = 0; index < tids.count; index++) {
        Span text = span_of("");
        kernel_read(files, &text, "proc/%d/task/%d/children", pid, tids.items[index]);
        for (uint64_t child; span_take_unsigned(&text, &child);) {
            ARRAY_PUSH(pids, (pid_t)child);
        }
    }
    free(tids.items);
}

pid_t parent_pid_of(KernelFiles *files, pid_t pid)
{
    Span text;
    uint64_t parent = 0;
    if (thread_file_read(files, (WatchedTask){pid, pid}, "stat", &text)) {
        stat_line_number(text, STAT_LINE_PARENT, &parent);
    }
    return (pid_t)parent;
}

bool task_is_known_as(KernelFiles *files, pid_t id, pid_t inner_id)
{
    Span status;
    Span ids;
    uint64_t innermost = (uint64_t)id;
    if (kernel_read(files, &status, "proc/%d/status", id) &&
        span_find_line(status, "NSpid:", &ids)) {
        while (span_take_unsigned(&ids, &innermost)) {
        }
    }
    return innermost == (uint64_t)inner_id;
}
