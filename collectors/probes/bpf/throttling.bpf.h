// Whether a cgroup's CPU limit holds a task back.
#pragma once

#include "collectors/probes/bpf/probe.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct cgroup_subsys_state {
    int id;
};

struct task_group {
    struct cgroup_subsys_state css;
};

// A cgroup's queue on one CPU.
struct cfs_rq {
    struct task_group *tg;
    int throttle_count; // only with CONFIG_CFS_BANDWIDTH; it counts the ancestors' limits too
};

struct sched_entity {
    struct cfs_rq *cfs_rq;
};

struct task_struct___limited {
    int prio;
    struct sched_entity se;
};

#pragma clang attribute pop

enum { HIGHEST_FAIR_PRIORITY = 100 };

static __always_inline bool kernel_has_cpu_limits(void)
{
    return bpf_core_field_exists(((struct cfs_rq *)0)->throttle_count);
}

static __always_inline bool is_queue_throttled(const struct cfs_rq *queue)
{
    return kernel_has_cpu_limits() && queue != NULL && BPF_CORE_READ(queue, throttle_count) > 0;
}

static __always_inline bool is_throttled(const void *task)
{
    const struct task_struct___limited *limited = task;
    return kernel_has_cpu_limits() && is_queue_throttled(BPF_CORE_READ(limited, se.cfs_rq)) &&
           BPF_CORE_READ(limited, prio) >= HIGHEST_FAIR_PRIORITY;
}

typedef struct GroupQueue {
    const struct cfs_rq *queue; // NULL where no limit can apply, as to a real-time task
    __u32 group;                // the same on every CPU
    bool is_throttled;
} GroupQueue;

// The task must come with its type, which makes this much cheaper than is_throttled().
static __always_inline GroupQueue group_queue_of(const void *task)
{
    enum { ROOT_GROUP = 1 }; // An autogroup has 0.
    const struct task_struct___limited *limited = task;
    if (!kernel_has_cpu_limits() || limited->prio < HIGHEST_FAIR_PRIORITY) {
        return (GroupQueue){0};
    }
    const struct cfs_rq *queue = limited->se.cfs_rq;
    const __u32 group = (__u32)queue->tg->css.id;
    return group > ROOT_GROUP ? (GroupQueue){queue, group, queue->throttle_count > 0}
                              : (GroupQueue){0};
}
