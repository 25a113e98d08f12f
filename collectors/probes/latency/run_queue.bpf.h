// Times each wait for a CPU, from a wake-up or a preemption until the thread runs.
#pragma once

#include "collectors/bpf/iterator_context.bpf.h"
#include "collectors/bpf/task_state.bpf.h"
#include "collectors/probes/bpf/account.bpf.h"
#include "collectors/probes/latency/tally.bpf.h"

// The target's threads, by task_key().
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 1);
    __type(key, __u64);
    __type(value, Runner);
} runners SEC(".maps");

static __always_inline Runner *runner_of(const struct task_struct *task, LatencyCounts *tally)
{
    const __u64 key = task_key(task);
    Runner *runner = map_find_or_add(&runners, &key, &(Runner){0, account_of(task)});
    if (runner == NULL) {
        count(&tally->crowded_out);
    }
    return runner;
}

// A task that was preempted on its way to sleep is woken while it waits already, and one can be
// woken before it has left its CPU.
static __always_inline int wake(const struct task_struct *task)
{
    LatencyCounts *tally = target_includes(task) ? own_tally() : NULL;
    Runner *runner = tally != NULL ? runner_of(task, tally) : NULL;
    if (runner != NULL && runner->waits_since == 0 && !is_on_cpu(task)) {
        runner->waits_since = bpf_ktime_get_ns();
    }
    return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(cpu_wakeup, const struct task_struct *task)
{
    return wake(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(cpu_wakeup_new, const struct task_struct *task)
{
    bpf_map_delete_elem(&runners, &(__u64){task_key(task)}); // An earlier owner of the key.
    return wake(task);
}

// The turn that ends now began with a wake-up or a switch that the kernel did not report.
static __always_inline void book_unreported_wait(const struct task_struct *task,
                                                 LatencyCounts *tally, const Account *before,
                                                 const Account *after)
{
    const __u64 ran = after->running_nanoseconds - before->running_nanoseconds;
    const __u64 waited = after->waiting_nanoseconds - before->waiting_nanoseconds;
    const __u64 end = bpf_ktime_get_ns() - ran;
    book_task_event(tally, task, end - waited, end);
}

static __always_inline void leave_cpu(const struct task_struct *task, bool is_preempted,
                                      LatencyCounts *tally)
{
    Runner *runner = runner_of(task, tally);
    if (runner == NULL) {
        return;
    }
    const Account account = account_of(task);
    if (account.turns > runner->booked.turns) {
        book_unreported_wait(task, tally, &runner->booked, &account);
    }
    runner->booked = account;
    // It may have been woken while it was still running, which was no wait.
    runner->waits_since = is_preempted || state_of(task) == STATE_RUNNABLE ? bpf_ktime_get_ns() : 0;
    if (!is_preempted && (state_of(task) & STATE_DEAD) != 0) {
        bpf_map_delete_elem(&runners, &(__u64){task_key(task)});
    }
}

static __always_inline void take_cpu(const struct task_struct *task, LatencyCounts *tally)
{
    Runner *runner = bpf_map_lookup_elem(&runners, &(__u64){task_key(task)});
    if (runner != NULL && runner->waits_since != 0) {
        book_task_event(tally, task, runner->waits_since, bpf_ktime_get_ns());
        runner->waits_since = 0;
        runner->booked.turns = account_of(task).turns + 1; // The scheduler counts it after this.
    }
}

static __always_inline bool was_in_target(const struct task_struct *task)
{
    return may_have_left_target(task) &&
           bpf_map_lookup_elem(&runners, &(__u64){task_key(task)}) != NULL;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(cpu_switch, bool is_preempted, const struct task_struct *previous,
             const struct task_struct *next)
{
    LatencyCounts *tally = own_tally();
    if (tally == NULL) {
        return 0;
    }
    if (previous->pid != 0 && (target_includes(previous) || was_in_target(previous))) {
        leave_cpu(previous, is_preempted, tally);
    }
    take_cpu(next, tally);
    return 0;
}

// Runs once, at the start: a thread that is starved throughout causes no event.
SEC("iter/task")
int cpu_find_waiting(const struct bpf_iter__task *step)
{
    const struct task_struct *task = step->task;
    if (task == NULL || task->pid == 0 || state_of(task) != STATE_RUNNABLE ||
        !target_includes(task) || is_on_cpu(task)) {
        return 0;
    }
    const Runner runner = {bpf_ktime_get_ns(), account_of(task)};
    bpf_map_update_elem(&runners, &(__u64){task_key(task)}, &runner, BPF_NOEXIST);
    return 0;
}
