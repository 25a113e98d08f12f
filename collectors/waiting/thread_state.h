// One look at a thread: whether it runs, and if not, in which system call it sleeps.
#pragma once

#include "collectors/probes/proc.h"
#include "collectors/reading/kernel_files.h"

// Calls that a thread sleeps in, by what their arguments mean.
typedef enum SleepingCall {
    CALL_IS_UNKNOWN, // hidden, or one that only the kernel's stack can tell about
    CALL_IS_FAULT,   // none: it was running its own code
    CALL_IS_RESTARTED,
    CALL_READS, // the first argument is a descriptor
    CALL_WRITES,
    CALL_ACCEPTS,
    CALL_CONNECTS,
    CALL_LOCKS_FILE,
    CALL_POLLS,
    CALL_SELECTS,
    CALL_EPOLLS,
    CALL_TAKES_PATH,    // as its first argument
    CALL_TAKES_PATH_AT, // as its second
    CALL_IS_FUTEX,
    CALL_WAITS_FOR_PID,
    CALL_WAITS_FOR_ID,
    CALL_AWAITS_SIGNAL,
    CALL_SLEEPS,
    CALL_MAPS_MEMORY,
} SleepingCall;

// For a number of usetop's own architecture.
SleepingCall sleeping_call_numbered(int64_t number);

enum { CALL_ARGUMENTS = 6 };

// The scheduler's totals. A thread whose totals stay the same has not run.
typedef struct CpuAccount {
    uint64_t running_nanoseconds;
    uint64_t queued_nanoseconds; // a wait counts once it is over
    uint64_t turns;
} CpuAccount;

typedef struct ThreadState {
    WatchedTask task;
    char letter; // as in ps
    CpuAccount account;

    // Only for those who may attach to it, which Yama limits to root and its ancestors.
    bool has_registers;
    bool is_call_hidden;
    SleepingCall call;
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t stack_pointer;
    uint64_t pc;
} ThreadState;

// False once it is gone.
bool thread_state_read(KernelFiles *files, WatchedTask task, ThreadState *state);
bool thread_state_read_without_account(KernelFiles *files, WatchedTask task, ThreadState *state);
// Only the call, from one file. False unless it sleeps, and that can be seen.
bool thread_call_read(KernelFiles *files, WatchedTask task, ThreadState *state);
// Reads proc/PID/task/TID/`name`.
bool thread_file_read(KernelFiles *files, WatchedTask task, const char *name, Span *text);

// Append the threads of a process, and the children of all of those.
void threads_of(KernelFiles *files, pid_t pid, PidList *tids);
void children_of(KernelFiles *files, pid_t pid, PidList *pids);
// 0 once it is gone.
pid_t parent_pid_of(KernelFiles *files, pid_t pid);
// Whether a task has this id in a pid namespace of its own, or here if it has none.
bool task_is_known_as(KernelFiles *files, pid_t id, pid_t inner_id);
