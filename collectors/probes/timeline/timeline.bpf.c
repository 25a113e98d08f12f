// Reports every switch, and the wake-ups and migrations of the target's threads.
#include "collectors/probes/timeline/wakers.bpf.h"

// Of the latest listing of threads. usetop's own clock is another in a time namespace.
__u64 listing_start_nanoseconds;
__u64 listing_end_nanoseconds;

SEC("tp_btf/sched_switch")
int BPF_PROG(switch_tasks, bool is_preempted, const struct task_struct *previous,
             const struct task_struct *next)
{
    CpuContext *cpu = own_context();
    if (cpu == NULL || !is_armed) {
        return 0;
    }
    *cpu = (CpuContext){0}; // A real-time kernel preempts softirqs.
    const __u32 number = bpf_get_smp_processor_id();
    const GroupQueue queue = group_queue_of(previous);
    const bool is_runnable = is_preempted || state_at_switch(ctx, previous) == STATE_RUNNABLE;
    SchedulerEvent event = {{bpf_ktime_get_ns(), .next_turn = turn_of(next), .cpu = (__u16)number,
                             .kind = CHANGE_SWITCH, .flags = is_runnable ? CHANGE_IS_RUNNABLE : 0},
                            .other_key = lasting_key((__u32)next->pid, next->start_time)};
    describe(&event, previous, &queue);
    event.change.turn--; // This switch is counted already.
    send(&event);
    follow_throttling(number, &queue);
    return 0;
}

static __always_inline int report(SchedulerChangeKind kind, const struct task_struct *task,
                                  __u32 destination)
{
    const CpuContext *cpu = own_context();
    if (cpu == NULL || !is_armed) {
        return 0;
    }
    SchedulerEvent event = {{bpf_ktime_get_ns(), .from_cpu = (__u16)bpf_get_smp_processor_id(),
                             .cpu = (__u16)destination, .kind = kind}};
    const GroupQueue queue = group_queue_of(task);
    describe(&event, task, &queue);
    if ((event.change.flags & CHANGE_IS_TARGET) != 0) {
        event.other_key = kind != CHANGE_MIGRATION ? waker_key(cpu, task, event.name) : 0;
        send(&event);
    }
    return 0;
}

// Unlike sched_wakeup, this event is always on the waker's CPU.
SEC("tp_btf/sched_waking")
int BPF_PROG(wake_task, const struct task_struct *task)
{
    return report(CHANGE_WAKEUP, task, cpu_of(task));
}

static __always_inline int join_queue(const struct task_struct *task)
{
    const GroupQueue queue = group_queue_of(task);
    if (is_armed && queue.group != 0) {
        follow_throttling(cpu_of(task), &queue);
    }
    return 0;
}

// By now its CPU is chosen.
SEC("tp_btf/sched_wakeup")
int BPF_PROG(queue_task, const struct task_struct *task)
{
    return join_queue(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(wake_new_task, const struct task_struct *task)
{
    join_queue(task);
    return report(CHANGE_FORK, task, cpu_of(task));
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(migrate_task, const struct task_struct *task, __u32 destination)
{
    return destination != cpu_of(task) ? report(CHANGE_MIGRATION, task, destination) : 0;
}

// A thread that runs or starves throughout causes no event.
SEC("iter/task")
int list_threads(const struct bpf_iter__task *step)
{
    const struct task_struct *task = step->task;
    listing_end_nanoseconds = bpf_ktime_get_ns();
    listing_start_nanoseconds = listing_start_nanoseconds ?: listing_end_nanoseconds;
    if (task == NULL) {
        return 0;
    }
    const bool is_running = is_on_cpu(task);
    if (!is_running && state_of(task) != STATE_RUNNABLE) {
        return 0;
    }
    const GroupQueue queue = group_queue_of(task);
    SchedulerEvent event = {{.cpu = (__u16)cpu_of(task),
                             .kind = is_running ? CHANGE_FOUND_RUNNING : CHANGE_FOUND_WAITING}};
    describe(&event, task, &queue);
    join_queue(task);
    event.change.nanoseconds = bpf_ktime_get_ns(); // After any switch whose effect it has seen.
    bpf_seq_write(step->meta->seq, &event, sizeof event);
    return 0;
}
