// Times each wait from leaving the CPU to being woken, and sums them by stack and lock.
#include "collectors/probes/bpf/account.bpf.h"
#include "collectors/probes/bpf/interrupt_layout.h"
#include "collectors/probes/waits/interpreted.bpf.h"
#include "collectors/probes/waits/stacks.bpf.h"

enum { CONTENDED_SPINNING = 1 << 0 };

typedef struct CpuScratch {
    StackSample stack_sample;
    bool is_receiving;
} CpuScratch;

const volatile __u32 own_pid;

volatile __u64 armed_since;   // 0 while nothing is to be counted
volatile __u64 counted_since; // later: once the threads that are blocked already have been found
volatile __u32 generation;
__u64 crowded_threads;
__u64 crowded_sums;
StackSample found_asleep;

// By the kernel's own tid, as is the next. A thread keeps its entry, which is cheaper than a new
// one for each wait.
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_BLOCKED);
    __type(key, __u32);
    __type(value, Blocked);
} blocked SEC(".maps");

// The kernel's lock that a thread is trying to take.
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_KNOWN_STACKS);
    __type(key, __u32);
    __type(value, __u64);
} contended SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_SUMS);
    __type(key, SumKey);
    __type(value, WaitSum);
} sums SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, CpuScratch);
} cpus SEC(".maps");

static __always_inline CpuScratch *own_cpu(void)
{
    return bpf_map_lookup_elem(&cpus, &(__u32){0});
}

// On the whole machine, usetop, its helpers and idle kernel threads would bury the rest.
static __always_inline bool is_wait(const struct task_struct *task, __u32 state)
{
    if (state == STATE_RUNNABLE || (state & STATE_DEAD) != 0 || task->pid == 0) {
        return false;
    }
    if (target.pid != 0) {
        return target_includes(task);
    }
    const bool is_load = (state & (STATE_UNINTERRUPTIBLE | STATE_NO_LOAD)) == STATE_UNINTERRUPTIBLE;
    if ((task->flags & FLAG_KERNEL_THREAD) != 0) {
        return is_load;
    }
    return visible_pid(task) != own_pid && visible_pid(task->real_parent) != own_pid;
}

static __always_inline __u64 runnable_nanoseconds(const struct task_struct *task)
{
    const Account account = account_of(task);
    return account.running_nanoseconds + account.waiting_nanoseconds;
}

static __always_inline Blocked describe_wait(const struct task_struct *task,
                                             const StackSample *stack_sample, __u64 stack,
                                             __u64 since)
{
    Blocked wait = {{stack, .pid = stack_sample->pid, .tid = stack_sample->tid},
                    since,
                    runnable_nanoseconds(task)};
    if (stack_sample->is_uninterruptible) {
        const __u64 *lock = bpf_map_lookup_elem(&contended, &(__u32){(__u32)task->pid});
        wait.key.address = lock != NULL ? *lock : 0;
    } else if ((int)stack_sample->registers[SAVED_SYSTEM_CALL] == SYSTEM_CALL_FUTEX) {
        wait.key.address = stack_sample->registers[SAVED_FIRST_ARGUMENT];
    }
    return wait;
}

static __always_inline Blocked *entry_of(const struct task_struct *task)
{
    return armed_since != 0 ? bpf_map_lookup_elem(&blocked, &(__u32){(__u32)task->pid}) : NULL;
}

// `has_run` means that it ended unseen, as long ago as the thread has been runnable since.
static __always_inline void end_wait(Blocked *entry, const struct task_struct *task, bool has_run)
{
    if (entry == NULL || entry->since == 0) {
        return;
    }
    Blocked wait = *entry;
    entry->since = 0;
    const __u64 start = counted_since;
    if (start == 0) {
        return;
    }
    const __u64 elapsed = bpf_ktime_get_ns() - (wait.since > start ? wait.since : start);
    const __u64 ago = has_run ? runnable_nanoseconds(task) - wait.runnable_nanoseconds : 0;
    const __u64 nanoseconds = elapsed > ago ? elapsed - ago : 0;
    wait.key.tid = wait.key.address != 0 ? wait.key.tid : 0;
    wait.key.generation = generation;
    WaitSum *sum = map_find_or_add(&sums, &wait.key, &(WaitSum){0});
    if (sum == NULL) {
        __sync_fetch_and_add(&crowded_sums, 1);
        return;
    }
    __sync_fetch_and_add(&sum->count, 1);
    __sync_fetch_and_add(&sum->nanoseconds, nanoseconds);
    if (nanoseconds > sum->longest_nanoseconds) {
        sum->longest_nanoseconds = nanoseconds;
    }
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(wake_task, const struct task_struct *task)
{
    end_wait(entry_of(task), task, false);
    return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(switch_tasks, bool is_preempted, struct task_struct *task,
             const struct task_struct *next)
{
    const __u32 state = state_at_switch(ctx, task);
    Blocked *entry = entry_of(task);
    // These two find a wait only where the kernel did not report its wake-up.
    end_wait(entry, task, true);
    end_wait(entry_of(next), next, false);
    const __u32 tid = (__u32)task->pid;
    if (!is_preempted && (state & STATE_DEAD) != 0) {
        bpf_map_delete_elem(&blocked, &tid);
    }
    CpuScratch *cpu = armed_since != 0 && !is_preempted && is_wait(task, state) ? own_cpu() : NULL;
    if (cpu == NULL) {
        return 0;
    }
    const __u64 now = bpf_ktime_get_ns();
    StackSample *stack_sample = &cpu->stack_sample;
    describe_task(stack_sample, task, state);
    bpf_get_stack(ctx, stack_sample->kernel_stack, sizeof stack_sample->kernel_stack, 0);
    const Blocked wait = describe_wait(task, stack_sample, identify_stack(stack_sample, now), now);
    if (entry != NULL) {
        *entry = wait;
    } else if (bpf_map_update_elem(&blocked, &tid, &wait, BPF_ANY) != 0) {
        __sync_fetch_and_add(&crowded_threads, 1);
    }
    return 0;
}

// A stack in poll() does not say what it waits for, but its waker does. Unlike sched_wakeup, this
// event is always on the waker's CPU.
SEC("tp_btf/sched_waking")
int BPF_PROG(note_waker, const struct task_struct *task)
{
    const CpuScratch *cpu = own_cpu();
    if (cpu != NULL && cpu->is_receiving) {
        Blocked *wait = bpf_map_lookup_elem(&blocked, &(__u32){(__u32)task->pid});
        if (wait != NULL) {
            wait->key.is_ended_by_packet = true;
        }
    }
    return 0;
}

static __always_inline int set_receiving(__u32 softirq, bool is_receiving)
{
    CpuScratch *cpu = softirq == SOFTIRQ_NET_RX ? own_cpu() : NULL;
    if (cpu != NULL) {
        cpu->is_receiving = is_receiving;
    }
    return 0;
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(enter_softirq, __u32 softirq)
{
    return set_receiving(softirq, true);
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(leave_softirq, __u32 softirq)
{
    return set_receiving(softirq, false);
}

// Spinlocks never block, and the maps take them too.
SEC("tp_btf/contention_begin")
int BPF_PROG(begin_contention, __u64 lock, __u32 flags)
{
    if ((flags & CONTENDED_SPINNING) == 0 && target_includes_current()) {
        const __u32 tid = (__u32)bpf_get_current_pid_tgid();
        bpf_map_update_elem(&contended, &tid, &(__u64){lock}, BPF_ANY);
    }
    return 0;
}

SEC("tp_btf/contention_end")
int BPF_PROG(end_contention, __u64 lock)
{
    const __u32 tid = (__u32)bpf_get_current_pid_tgid();
    const __u64 *wanted = bpf_map_lookup_elem(&contended, &tid);
    if (wanted != NULL && *wanted == lock) {
        bpf_map_delete_elem(&contended, &tid);
    }
    return 0;
}

// Runs once, at the start, for the threads that are blocked already. The kernel calls it again for
// a task whose stack sample did not fit its buffer.
static __always_inline int note_if_blocked(const struct bpf_iter__task *step, bool copies_stack)
{
    struct task_struct *task = step->task;
    if (task == NULL) {
        return 0;
    }
    const __u64 switches = task->nvcsw;
    const __u32 state = state_of(task);
    if (!is_wait(task, state) || is_on_cpu(task)) {
        return 0;
    }
    const __u32 tid = (__u32)task->pid;
    const __u64 id = mix(armed_since, tid) | SINGLE_USE;
    StackSample *stack_sample = &found_asleep;
    describe_task(stack_sample, task, state);
    bpf_get_task_stack(task, stack_sample->kernel_stack, sizeof stack_sample->kernel_stack, 0);
    const __u32 bytes =
        copies_stack ? copy_user_stack(stack_sample, task) : STACK_SAMPLE_HEAD_BYTES;
    const Blocked wait = describe_wait(task, stack_sample, id, armed_since);
    bpf_map_update_elem(&blocked, &tid, &wait, BPF_NOEXIST);

    const Blocked *entry = bpf_map_lookup_elem(&blocked, &tid);
    const bool has_woken =
        state_of(task) == STATE_RUNNABLE || BPF_CORE_READ(task, nvcsw) != switches;
    if (entry == NULL && !has_woken) {
        __sync_fetch_and_add(&crowded_threads, 1);
    } else if (entry != NULL && entry->key.stack == id && has_woken) {
        bpf_map_delete_elem(&blocked, &tid);
    } else {
        stack_sample->id = id;
        bpf_seq_write(step->meta->seq, stack_sample, bytes);
    }
    return 0;
}

SEC("iter.s/task")
int find_blocked(const struct bpf_iter__task *step)
{
    return note_if_blocked(step, true);
}

// For a kernel whose programs cannot read another task's memory.
SEC("iter/task")
int find_blocked_without_stacks(const struct bpf_iter__task *step)
{
    return note_if_blocked(step, false);
}
