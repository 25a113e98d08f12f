// Finds the expiries that the kernel did not report; account.bpf.h says when that happens.
//
// A task's timer that was due, and was neither cancelled nor seen to expire, has expired unseen.
// That comes out when the task starts it again, or exits. The kernel's own timers leave no such
// sign, so for them only the turns on a CPU are counted during which nothing was reported.
#pragma once

#include "collectors/probes/timers/series.bpf.h"

__u64 sleep_function;
__u64 unreported_turns;

// The task_key() that the last switch left on each CPU.
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} running SEC(".maps");

static __always_inline void book_if_overdue(Timer *timer, __u64 now)
{
    if (timer->awaited != 0 && timer->awaited <= now) {
        book_expiry(&timer->awaited_as, timer, timer->awaited);
    }
    timer->awaited = 0;
}

static __always_inline void await_expiry(Timer *timer, const struct hrtimer *hrtimer,
                                         const SeriesKey *key, __u64 now)
{
    const __s64 due = BPF_CORE_READ(hrtimer, _softexpires) - BPF_CORE_READ(hrtimer, base, offset);
    timer->awaited = due > (__s64)now ? (__u64)due : now;
    timer->awaited_as = *key;
}

SEC("tp_btf/hrtimer_cancel")
int cancel_hrtimer(const __u64 *arguments)
{
    const struct hrtimer *hrtimer = (const void *)plain_number(arguments[0]);
    const __u64 function = (__u64)BPF_CORE_READ(hrtimer, function);
    const Role role = function == sleep_function ? ROLE_SLEEP : ROLE_HRTIMER;
    const TimerKey key = {(__u64)identity_of(hrtimer, role), function};
    Timer *timer = bpf_map_lookup_elem(&timers, &key);
    if (timer != NULL) {
        timer->awaited = 0;
    }
    return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(exit_task)
{
    Timer *timer =
        bpf_map_lookup_elem(&timers, &(TimerKey){bpf_get_current_task(), sleep_function});
    if (timer != NULL) {
        book_if_overdue(timer, bpf_ktime_get_ns());
    }
    return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(switch_tasks, bool is_preempted, const struct task_struct *previous,
             const struct task_struct *next)
{
    __u64 *expected = is_armed ? bpf_map_lookup_elem(&running, &(__u32){0}) : NULL;
    if (expected == NULL) {
        return 0;
    }
    if (*expected != 0 && *expected != task_key(previous)) {
        __sync_fetch_and_add(&unreported_turns, 1);
    }
    *expected = task_key(next);
    return 0;
}
