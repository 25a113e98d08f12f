// Follows the target's threads on and off their CPUs.
#include "collectors/probes/thieves/interrupts.bpf.h"

SEC("tp_btf/sched_switch")
int BPF_PROG(switch_tasks, bool is_preempted, const struct task_struct *previous,
             const struct task_struct *next)
{
    CpuClock *cpu = own_cpu();
    if (cpu == NULL) {
        return 0;
    }
    const __u64 now = bpf_ktime_get_ns();
    catch_up(cpu, now);
    // A real-time kernel preempts softirqs.
    cpu->is_in_irq = cpu->is_in_softirq = false;
    leave_cpu(previous, is_preempted ? STATE_RUNNABLE : state_at_switch(ctx, previous), now);
    take_cpu(cpu, next, now);
    cpu->idles_under_limit =
        next->pid == 0 && is_throttled((const void *)previous) && is_victim(previous);
    return 0;
}

// A task can be woken before it has left its CPU.
static __always_inline int wake(const struct task_struct *task)
{
    Victim *victim = victim_of(task);
    if (victim != NULL && !is_on_cpu(task)) {
        begin_waiting(victim, task, cpu_of(task), bpf_ktime_get_ns());
    }
    return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(wake_task, const struct task_struct *task)
{
    return wake(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(wake_new_task, const struct task_struct *task)
{
    return wake(task);
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(migrate_task, const struct task_struct *task, __u32 destination)
{
    Victim *victim = victim_of(task);
    if (victim == NULL || destination == cpu_of(task)) {
        return 0;
    }
    __sync_fetch_and_add(&migrations, 1);
    if (victim->since[SPELL_WAITING] != 0) {
        const __u64 now = bpf_ktime_get_ns();
        change_queue(victim->cpu, task, -1, now);
        change_queue(destination, task, 1, now);
        victim->cpu = destination;
    }
    return 0;
}

// Runs once, at the start: a thread that is starved throughout causes no event.
SEC("iter/task")
int find_runnable(const struct bpf_iter__task *step)
{
    const struct task_struct *task = step->task;
    if (task == NULL || state_of(task) != STATE_RUNNABLE || !is_victim(task)) {
        return 0;
    }
    const __u64 now = bpf_ktime_get_ns();
    const __u64 key = task_key(task);
    const bool is_running = is_on_cpu(task);
    Victim victim = {.cpu = cpu_of(task)};
    victim.since[SPELL_ON_CPU] = is_running ? now : 0;
    victim.since[SPELL_OFF_CPU] = victim.since[SPELL_WAITING] = is_running ? 0 : now;
    if (bpf_map_update_elem(&victims, &key, &victim, BPF_NOEXIST) == 0 && !is_running) {
        change_queue(victim.cpu, task, 1, now);
    }
    return 0;
}
