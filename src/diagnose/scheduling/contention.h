// The threads that want a CPU in one sample, and which of them have reason to complain.
#pragma once

#include "diagnose/inquiry.h"
#include "diagnose/scheduling/precedence.h"
#include "tables/task.h"

typedef struct Contention {
    const Inquiry *inquiry;
    ARRAY_OF(const Reading *) threads; // those that moved, and those that are runnable in vain
    bool has_deferring_cgroups;
    KeyMap starved; // the processes that cpu.starved found, by their keys
} Contention;

// Within a cgroup or, with NULL, on the whole machine.
Contention contention_of(const Inquiry *inquiry, const Reading *cgroup);
void contention_free(Contention *contention);

// The part of the latest interval in which it waited for a CPU. The kernel books a wait when it
// ends, so this also counts a thread that is runnable and did not run.
double waiting_pct(const Reading *task);
// The same over the recent past, a bucket for each interval. The caller frees it.
Series recent_waiting(const Inquiry *inquiry, const Reading *task);

// Work that has asked to go last is meant to wait.
bool is_background(const Contention *contention, const Reading *task);
// It would wait for its cgroup's quota however many CPUs were free.
bool is_held_by_quota(const Contention *contention, const Reading *task);
// Whether its waits tell of a shortage of CPUs: neither of those two.
bool has_claim(const Contention *contention, const Reading *task);
bool is_starved(const Contention *contention, const Reading *task);
// It may not use every CPU.
bool is_confined(const Reading *task);

static inline Key cpu_key_of(const Reading *task)
{
    return (Key){row_number(task->now, TASK_LAST_CPU)};
}
