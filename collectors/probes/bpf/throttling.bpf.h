// Whether a cgroup's CPU limit holds a task back.
#pragma once

#include "collectors/probes/bpf/probe.bpf.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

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

// NULL for a task that no limit applies to, such as a real-time one.
static __always_inline const struct cfs_rq *limited_queue_of(const void *task)
{
    const struct task_struct___limited *limited = task;
    return kernel_has_cpu_limits() && BPF_CORE_READ(limited, prio) >= HIGHEST_FAIR_PRIORITY
               ? BPF_CORE_READ(limited, se.cfs_rq)
               : NULL;
}

static __always_inline bool is_queue_throttled(const struct cfs_rq *queue)
{
    return kernel_has_cpu_limits() && queue != NULL && BPF_CORE_READ(queue, throttle_count) > 0;
}

static __always_inline bool is_throttled(const void *task)
{
    return is_queue_throttled(limited_queue_of(task));
}
