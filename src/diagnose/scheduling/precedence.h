// Who goes first where two tasks want one CPU.
#pragma once

#include "diagnose/thresholds.h"
#include "model/sample.h"

typedef enum Precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_REAL_TIME,
    PRECEDENCE_NICE,
    PRECEDENCE_WEIGHT, // of their cgroups
} Precedence;

// Why the scheduler gives `taker` several times what it gives `other`.
Precedence precedence_over(const Reading *taker, const Reading *other, const Thresholds *limit);
// "SCHED_FIFO" and the like; NULL for a task that is not real-time.
const char *real_time_policy(const Reading *task);

// How a task has asked to go last.
typedef enum Deference {
    DEFERENCE_NONE,
    DEFERENCE_WEIGHT, // its cgroup has a low weight, which may also be an oversight
    DEFERENCE_FULL,   // by its nice value, SCHED_IDLE or cpu.idle
} Deference;

// Finding a task's cgroups takes time, which `any_cgroup_defers` can save.
Deference deference_of(const Reading *task, const Thresholds *limit, bool looks_at_cgroups);
bool any_cgroup_defers(const Sample *sample, const Thresholds *limit);

// The cgroup in which it is scheduled, or NULL.
const Reading *cpu_cgroup_of(const Reading *task);
