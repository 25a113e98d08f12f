#include "collectors/probes/waits/causes.h"

#include <linux/futex.h>
#include <sys/param.h>

const char reason_mutex[] = "mutex";
const char reason_monitor[] = "monitor";
const char reason_semaphore[] = "semaphore";
const char reason_database_lock[] = "database lock";
const char reason_gil[] = "GIL";
const char reason_gvl[] = "GVL";
const char reason_poll[] = "poll";
static const char reason_futex[] = "futex";

enum {
    FRAMES_IN_LIBRARY = 4, // between a futex call and the function that says what it is for
    FRAMES_IN_RUNTIME = 8,
    LOWEST_THREAD_ID = 4, // the states of a lock or semaphore are below this
};

typedef struct CausePattern {
    const char *patterns; // of function names, separated by spaces
    Cause cause;
} CausePattern;

// The innermost frame that matches decides. A thread that was blocked before the probe began shows
// no frames of the scheduler's own text, such as do_nanosleep, so their callers are listed too.
// clang-format off
static const CausePattern kernel_signs[] = {
    {"*futex*", {WAIT_ON_LOCK, reason_futex, ON_LOCK}},
    {"*mutex_lock* *rwsem_down* down_read* down_write* __down* *rwsem_wait *lock_slowlock* __lock_sock",
     {WAIT_ON_LOCK, "kernel lock", ON_LOCK}},
    {"*_lock_inode_wait fcntl_setlk* do_lock_file_wait *_sys_flock", {WAIT_ON_LOCK, "file lock", ON_FILE_LOCK}},
    {"*do_semtimedop", {WAIT_ON_LOCK, reason_semaphore, ON_LOCK}},
    {"jbd2_* xlog_* btrfs_commit_transaction wait_transaction_locked", {WAIT_ON_DISK, "journal", ON_DISK}},
    {"balance_dirty_pages* wb_wait_for_completion", {WAIT_ON_DISK, "writeback", ON_DISK}},
    {"read_events io_cqring_wait*", {WAIT_ON_DISK, "async I/O", ON_DISK}},
    {"do_swap_page", {WAIT_ON_OTHER, "swap", ON_MEMORY}},
    {"*handle_over_high", {WAIT_ON_OTHER, "memory.high", ON_MEMORY}},
    {"*try_to_free_*pages reclaim_throttle throttle_direct_reclaim mem_cgroup_oom_synchronize",
     {WAIT_ON_OTHER, "reclaim", ON_MEMORY}},
    {"*_accept *_accept4", {WAIT_ON_NETWORK, "accept", ON_IDLE}},
    {"*_connect", {WAIT_ON_NETWORK, "connect", ON_SOCKET}},
    {"sk_stream_wait_memory sock_alloc_send_pskb unix_wait_for_peer *_sendmsg", {WAIT_ON_NETWORK, "send", ON_SOCKET}},
    {"sk_wait_data *skb_wait_for_more_packets unix_stream_* *_recvmsg", {WAIT_ON_NETWORK, "receive", ON_SOCKET}},
    {"rpc_wait_* nfs_* nfs3_* nfs4_*", {WAIT_ON_NETWORK, "NFS", ON_DISK}},
    {"request_wait_answer", {WAIT_ON_OTHER, "FUSE", ON_DISK}},
    {"*nanosleep* *nsleep* msleep* usleep_range*", {WAIT_ON_SLEEP, "sleep", ON_SLEEP}},
    {"timerfd_read*", {WAIT_ON_SLEEP, "timerfd", ON_SLEEP}},
    {"*_sys_pause *sigsuspend *sigtimedwait signalfd_*", {WAIT_ON_SLEEP, "signal", ON_IDLE}},
    {"ep_poll do_epoll_* do_poll* do_sys_poll do_select core_sys_select poll_schedule_timeout*",
     {WAIT_ON_OTHER, reason_poll, ON_IDLE}},
    {"*pipe_read *pipe_write pipe_wait* fifo_open wait_for_partner", {WAIT_ON_OTHER, "pipe", ON_PIPE}},
    {"do_wait kernel_wait4 kernel_clone wait_for_vfork_done", {WAIT_ON_OTHER, "child", ON_CHILD}},
    {"n_tty_* tty_*", {WAIT_ON_OTHER, "terminal", ON_IDLE}},
    {"eventfd_read", {WAIT_ON_OTHER, "eventfd", ON_IDLE}},
    {"do_signal_stop ptrace_stop do_freezer_trap __refrigerator", {WAIT_ON_OTHER, "stopped", ON_STOPPED}},
};

// A futex also parks threads that have nothing to do, which is no contention.
static const CausePattern futex_signs[] = {
    {"*pthread_cond_* cnd_*wait *Condvar* *condition_variable*", {WAIT_ON_OTHER, "condition", ON_IDLE}},
    {"*pthread_*join* thrd_join", {WAIT_ON_OTHER, "join", ON_IDLE}},
    {"*pthread_barrier_wait", {WAIT_ON_OTHER, "barrier", ON_OTHER}},
    {"runtime.futexsleep* *thread::*::park* *thread::park*", {WAIT_ON_OTHER, "parked", ON_IDLE}},
    {"*pthread_mutex_*lock* mtx_*lock", {WAIT_ON_LOCK, reason_mutex, ON_LOCK}},
    {"*pthread_rwlock_*", {WAIT_ON_LOCK, "rwlock", ON_LOCK}},
    {"*sem_*wait* PyThread_acquire_lock*", {WAIT_ON_LOCK, reason_semaphore, ON_LOCK}},
};

// A runtime may build its locks on a condition variable or a poll, and park its helpers on a
// semaphore.
static const CausePattern runtime_signs[] = {
    {"ObjectMonitor::EnterI ObjectMonitor::ReenterI ObjectMonitor::*enter*", {WAIT_ON_LOCK, reason_monitor, ON_LOCK}},
    {"JVM_Sleep* JavaThread::sleep*", {WAIT_ON_SLEEP, "sleep", ON_SLEEP}},
    {"PosixSemaphore::*wait uv_sem_wait _queue.cpython-* *SimpleQueue_get*", {WAIT_ON_OTHER, "parked", ON_IDLE}},
    {"take_gil *the?GIL]", {WAIT_ON_LOCK, reason_gil, ON_LOCK}},
    {"*the?GVL]", {WAIT_ON_LOCK, reason_gvl, ON_LOCK}},
    {"Thread._wait_for_tstate_lock Thread.join Thread#join", {WAIT_ON_OTHER, "join", ON_IDLE}},
    {"Condition.wait", {WAIT_ON_OTHER, "condition", ON_IDLE}},
    {"Kernel#sleep", {WAIT_ON_SLEEP, "sleep", ON_SLEEP}},
    {"ProcSleep", {WAIT_ON_LOCK, reason_database_lock, ON_LOCK}},
    {"LWLockAcquire* LWLockWaitForVar", {WAIT_ON_LOCK, "LWLock", ON_LOCK}},
};
// clang-format on

static const Cause *sign_of(const CausePattern signs[], size_t sign_count, const char *symbol)
{
    for (size_t sign = 0; sign < sign_count; sign++) {
        if (symbol_matches(signs[sign].patterns, symbol)) {
            return &signs[sign].cause;
        }
    }
    return NULL;
}

static const Cause *find_sign(const CausePattern signs[], size_t sign_count,
                              const Function *const frames[], size_t frame_count)
{
    const Cause *cause = NULL;
    for (size_t frame = 0; cause == NULL && frame < frame_count; frame++) {
        cause = sign_of(signs, sign_count, frames[frame]->symbol);
    }
    return cause;
}

const Cause *cause_in_kernel(const char *symbol)
{
    return sign_of(kernel_signs, LENGTH_OF(kernel_signs), symbol);
}

static const Cause *cause_in_runtime(const Function *const frames[], size_t count)
{
    return find_sign(runtime_signs, LENGTH_OF(runtime_signs), frames,
                     MIN(count, FRAMES_IN_RUNTIME));
}

// A stripped Python has no name for take_gil, but waits on no other condition variable.
static bool waits_for_gil(const Function *const frames[], size_t count)
{
    for (size_t index = 1; index < MIN(count, FRAMES_IN_LIBRARY); index++) {
        if (symbol_matches("*pthread_cond_timedwait*", frames[index - 1]->symbol) &&
            frames[index]->object != NULL &&
            symbol_matches("python3* libpython3*", frames[index]->object)) {
            return true;
        }
    }
    return false;
}

// Ruby's locks also run blocks, so only the innermost method tells.
static bool waits_for_ruby_lock(const Function *const frames[], size_t count)
{
    size_t index = 0;
    while (index < count && frames[index]->object != NULL &&
           symbol_matches(C_LIBRARY_FILES, frames[index]->object)) {
        index++;
    }
    return index < count && symbol_matches("Thread::Mutex#lock Thread::Mutex#synchronize "
                                           "Monitor#*enter Monitor#*synchronize",
                                           frames[index]->symbol);
}

const Cause *cause_of_futex_frames(const Function *const frames[], size_t count)
{
    static const Cause ruby_lock = {WAIT_ON_LOCK, "Ruby mutex", ON_LOCK};
    if (waits_for_ruby_lock(frames, count)) {
        return &ruby_lock;
    }
    const Cause *cause = waits_for_gil(frames, count)
                             ? sign_of(runtime_signs, LENGTH_OF(runtime_signs), "take_gil")
                             : cause_in_runtime(frames, count);
    return cause != NULL ? cause
                         : find_sign(futex_signs, LENGTH_OF(futex_signs), frames,
                                     MIN(count, FRAMES_IN_LIBRARY));
}

bool is_scheduler_frame(const Function *function)
{
    return symbol_matches("bpf_* __bpf_* __traceiter_* __schedule schedule [[]unknown]",
                          function->symbol);
}

// A stripped glibc has no name for the function that joins, but only it waits in this way.
static bool is_join(const StackSample *stack_sample)
{
    return (uint32_t)stack_sample->registers[SAVED_SECOND_ARGUMENT] ==
               (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME) &&
           (int32_t)stack_sample->registers[SAVED_THIRD_ARGUMENT] >= LOWEST_THREAD_ID;
}

static Cause cause_of_futex(const Function *const frames[], size_t count,
                            const StackSample *stack_sample)
{
    const Cause *cause = cause_of_futex_frames(frames, count);
    if (cause != NULL) {
        return *cause;
    }
    return is_join(stack_sample) ? (Cause){WAIT_ON_OTHER, "join", ON_IDLE}
                                 : (Cause){WAIT_ON_LOCK, reason_futex, ON_LOCK};
}

Cause cause_of(const Stack *stack, const StackSample *stack_sample)
{
    size_t in_kernel = 0;
    while (in_kernel < stack->count && stack->frames[in_kernel]->kind == FRAME_OF_KERNEL) {
        in_kernel++;
    }
    const Cause *cause = find_sign(kernel_signs, LENGTH_OF(kernel_signs), stack->frames, in_kernel);
    if (stack_sample->is_in_io && (cause == NULL || cause->class != WAIT_ON_DISK)) {
        return (Cause){WAIT_ON_DISK, "I/O", ON_DISK};
    }
    const bool is_futex = (int)stack_sample->registers[SAVED_SYSTEM_CALL] == SYSTEM_CALL_FUTEX &&
                          !stack_sample->is_uninterruptible;
    if (cause != NULL ? cause->reason == reason_futex : is_futex) {
        return cause_of_futex(stack->frames + in_kernel, stack->count - in_kernel, stack_sample);
    }
    if (cause != NULL && cause->reason == reason_poll) {
        const Cause *meant = cause_in_runtime(stack->frames + in_kernel, stack->count - in_kernel);
        return meant != NULL && meant->reason == reason_database_lock ? *meant : *cause;
    }
    if (cause != NULL) {
        return *cause;
    }
    return (Cause){WAIT_ON_OTHER, in_kernel > 0 ? stack->frames[0]->symbol : "unknown", ON_OTHER};
}
