// Describes threads, and sends events to usetop.
#pragma once

#include "collectors/probes/bpf/account.bpf.h"
#include "collectors/probes/bpf/task.bpf.h"
#include "collectors/probes/bpf/throttling.bpf.h"
#include "collectors/probes/timeline/layout.h"

struct task_struct___turns {
    unsigned long nvcsw;
    unsigned long nivcsw;
} __attribute__((preserve_access_index));

enum { TID_BITS = 22, EVENTS_FOR_A_WAKEUP = 2048 };

const volatile __u32 cpus_per_ring = 1;
volatile bool is_armed;

// The loader sets their sizes. A map of maps would take an RCU grace period to fill.
struct event_ring {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring_0 SEC(".maps"), ring_1 SEC(".maps"), ring_2 SEC(".maps"), ring_3 SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} sent_counts SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, CpuLosses);
} losses SEC(".maps");

// Unlike task_key(), it is never used again, so events can be taken in any order.
static __always_inline __u64 lasting_key(__u32 tid, __u64 start_time)
{
    return tid != 0 ? (start_time << TID_BITS | tid) & ~INTERRUPT_KEY : 0;
}

static __always_inline __u16 turn_of(const void *task)
{
    const struct task_struct___turns *counted = task;
    return (__u16)(counted->nvcsw + counted->nivcsw);
}

// It reads directly where it can: a helper for each member would double the probe's cost.
static __always_inline void describe(SchedulerEvent *event, const struct task_struct *task,
                                     const GroupQueue *queue)
{
    const bool has_own_ids = surroundings.pid_namespace == 0;
    event->subject_key = lasting_key((__u32)task->pid, task->start_time);
    event->pid = has_own_ids ? (__u32)task->tgid : visible_pid(task);
    event->tid = has_own_ids ? (__u32)task->pid : visible_tid(task);
    __builtin_memcpy(event->name, task->comm, sizeof event->name);
    SchedulerChange *change = &event->change;
    change->turn = turn_of(task);
    change->ran_microseconds = (__u32)(account_of(task).running_nanoseconds / 1000);
    change->group = queue->group;
    change->flags |= (queue->is_throttled ? CHANGE_IS_THROTTLED : 0) |
                     (target_includes_ids(event->pid, event->tid) ? CHANGE_IS_TARGET : 0);
}

static __always_inline long put_in_ring(SchedulerEvent *event, __u64 flags)
{
    switch (bpf_get_smp_processor_id() / cpus_per_ring) {
    case 0:
        return bpf_ringbuf_output(&ring_0, event, sizeof *event, flags);
    case 1:
        return bpf_ringbuf_output(&ring_1, event, sizeof *event, flags);
    case 2:
        return bpf_ringbuf_output(&ring_2, event, sizeof *event, flags);
    default:
        return bpf_ringbuf_output(&ring_3, event, sizeof *event, flags);
    }
}

// usetop is woken only now and then, so that it hardly shows in its own timeline.
static __always_inline void send(SchedulerEvent *event)
{
    __u32 *sent = bpf_map_lookup_elem(&sent_counts, &(__u32){0});
    const bool wakes = sent != NULL && ++*sent % EVENTS_FOR_A_WAKEUP == 0;
    if (put_in_ring(event, wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0) {
        return;
    }
    CpuLosses *lost = bpf_map_lookup_elem(&losses, &(__u32){0});
    if (lost != NULL) {
        lost->count++;
        lost->last_nanoseconds = event->change.nanoseconds;
    }
}
