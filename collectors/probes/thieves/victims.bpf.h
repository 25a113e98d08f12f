// The spells of the target's threads, and their places in the CPUs' queues.
#pragma once

#include "collectors/probes/thieves/charges.bpf.h"

Histogram spells[SPELL_KINDS];
__u64 migrations;
__u64 preemptions;
__u64 crowded_out;
__u64 unseen_wakeups;

// By task_key().
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_VICTIMS);
    __type(key, __u64);
    __type(value, Victim);
} victims SEC(".maps");

static __always_inline Victim *victim_of(const struct task_struct *task)
{
    if (!is_armed) {
        return NULL;
    }
    const __u64 key = task_key(task);
    if (!is_victim(task)) {
        return may_have_left_target(task) ? bpf_map_lookup_elem(&victims, &key) : NULL;
    }
    Victim *victim = map_find_or_add(&victims, &key, &(Victim){0});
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

static __always_inline void begin_waiting(Victim *victim, const void *task, __u32 cpu, __u64 now)
{
    if (victim->since[SPELL_WAITING] == 0) {
        victim->since[SPELL_WAITING] = now;
        victim->cpu = cpu;
        change_queue(cpu, task, 1, now);
    }
}

static __always_inline void end_waiting(Victim *victim, const void *task, __u64 now)
{
    if (victim->since[SPELL_WAITING] != 0) {
        change_queue(victim->cpu, task, -1, now);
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
        begin_waiting(victim, task, bpf_get_smp_processor_id(), now);
    } else if ((state & STATE_DEAD) != 0) {
        bpf_map_delete_elem(&victims, &(__u64){task_key(task)});
    }
}

static __always_inline void take_cpu(CpuClock *cpu, const struct task_struct *task, __u64 now)
{
    cpu->task = plain_number(task_key(task));
    cpu->is_counted[LEVEL_TASK] = false;
    Victim *victim = victim_of(task);
    if (victim != NULL) {
        if (victim->since[SPELL_OFF_CPU] != 0 && victim->since[SPELL_WAITING] == 0) {
            __sync_fetch_and_add(&unseen_wakeups, 1);
        }
        end_waiting(victim, task, now);
        end_spell(victim, SPELL_OFF_CPU, now);
        victim->since[SPELL_ON_CPU] = now;
    }
}

// After a switch that the kernel did not report, nobody knows who had the CPU since the last event.
// The running task must not go on counting as one that waits, nor the last one as one that runs.
static __noinline void catch_up(CpuClock *cpu, __u64 now)
{
    const struct task_struct *task = current_task();
    if (cpu->task != 0 && cpu->task != bpf_get_current_task()) {
        const __u64 stolen = take_unthrottled_time(cpu, now);
        if (stolen > 0) {
            charge(&(ThiefKey){THIEF_IS_TASK, UNREPORTED_NUMBER}, stolen, true);
        }
        Victim *last = bpf_map_lookup_elem(&victims, &cpu->task);
        if (last != NULL) {
            last->since[SPELL_ON_CPU] = 0;
        }
        take_cpu(cpu, task, now);
    }
    settle(cpu, now);
}
