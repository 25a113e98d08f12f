// Follows the target's threads on and off their CPUs.
#include "collectors/probes/thieves/interrupts.bpf.h"

Histogram spells[SPELL_KINDS];
__u64 migrations;
__u64 preemptions;
__u64 crowded_out;

// By the kernel's own tid.
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_VICTIMS);
    __type(key, __u32);
    __type(value, Victim);
} victims SEC(".maps");
static __always_inline Victim *victim_of(const struct task_struct *task)
{
    if (!is_armed || !is_victim(task)) {
        return NULL;
    }
    const __u32 tid = (__u32)task->pid;
    Victim *victim = map_find_or_add(&victims, &tid, &(Victim){0});
    if (victim == NULL) {
        __sync_fetch_and_add(&crowded_out, 1);
    }
    return victim;
}

static __always_inline void end_spell(Victim *victim, SpellKind kind, __u64 now)
{
    const __u64 since = victim->since[kind];
    if (since != 0 && now >= since) {
        histogram_add(&spells[kind], now - since);
    }
    victim->since[kind] = 0;
}

static __always_inline void begin_waiting(Victim *victim, __u32 cpu, __u64 now)
{
    if (victim->since[SPELL_WAITING] == 0) {
        victim->since[SPELL_WAITING] = now;
        victim->cpu = cpu;
        change_queue(cpu, 1, now);
    }
}

static __always_inline void end_waiting(Victim *victim, __u64 now)
{
    if (victim->since[SPELL_WAITING] != 0) {
        change_queue(victim->cpu, -1, now);
        end_spell(victim, SPELL_WAITING, now);
    }
}

static __always_inline void leave_cpu(const struct task_struct *task, __u32 state, __u64 now)
{
    Victim *victim = victim_of(task);
    if (victim == NULL) {
        return;
    }
    end_spell(victim, SPELL_ON_CPU, now);
    victim->since[SPELL_OFF_CPU] = now;
    if (state == STATE_RUNNABLE) {
        __sync_fetch_and_add(&preemptions, 1);
        begin_waiting(victim, bpf_get_smp_processor_id(), now);
    } else if ((state & STATE_DEAD) != 0) {
        bpf_map_delete_elem(&victims, &(__u32){(__u32)task->pid});
    }
}

SEC("tp_btf/sched_switch")
int BPF_PROG(switch_tasks, bool is_preempted, const struct task_struct *previous,
             const struct task_struct *next, unsigned int state)
{
    Cpu *cpu = own_cpu();
    if (cpu == NULL) {
        return 0;
    }
    const __u64 now = bpf_ktime_get_ns();
    settle(cpu, now);
    // A real-time kernel preempts softirqs.
    cpu->is_in_irq = cpu->is_in_softirq = cpu->is_counted[LEVEL_TASK] = false;
    leave_cpu(previous, is_preempted ? STATE_RUNNABLE : state, now);
    Victim *victim = victim_of(next);
    if (victim != NULL) {
        end_waiting(victim, now);
        end_spell(victim, SPELL_OFF_CPU, now);
        victim->since[SPELL_ON_CPU] = now;
    }
    return 0;
}

// A task can be woken before it has left its CPU.
static __always_inline int wake(const struct task_struct *task)
{
    Victim *victim = victim_of(task);
    if (victim != NULL && !is_on_cpu(task)) {
        begin_waiting(victim, task->thread_info.cpu, bpf_ktime_get_ns());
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
    if (victim == NULL || destination == task->thread_info.cpu) {
        return 0;
    }
    __sync_fetch_and_add(&migrations, 1);
    if (victim->since[SPELL_WAITING] != 0) {
        const __u64 now = bpf_ktime_get_ns();
        change_queue(victim->cpu, -1, now);
        change_queue(destination, 1, now);
        victim->cpu = destination;
    }
    return 0;
}

// Runs once, at the start: a thread that is starved throughout causes no event.
SEC("iter/task")
int find_runnable(const struct bpf_iter__task *step)
{
    const struct task_struct *task = step->task;
    if (task == NULL || task->__state != STATE_RUNNABLE || !is_victim(task)) {
        return 0;
    }
    const __u64 now = bpf_ktime_get_ns();
    const __u32 tid = (__u32)task->pid;
    const bool is_running = is_on_cpu(task);
    Victim victim = {.cpu = task->thread_info.cpu};
    victim.since[SPELL_ON_CPU] = is_running ? now : 0;
    victim.since[SPELL_OFF_CPU] = victim.since[SPELL_WAITING] = is_running ? 0 : now;
    if (bpf_map_update_elem(&victims, &tid, &victim, BPF_NOEXIST) == 0 && !is_running) {
        change_queue(victim.cpu, 1, now);
    }
    return 0;
}
