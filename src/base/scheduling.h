// sched_getattr and sched_setattr, which only recent C libraries declare.
#pragma once

#include <stdint.h>

// The kernel's first struct sched_attr.
typedef struct Scheduling {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t real_time_priority;
    uint64_t runtime_nanoseconds; // from Linux 6.12 on, also an ordinary thread's time slice
    uint64_t deadline_nanoseconds;
    uint64_t period_nanoseconds;
} Scheduling;

// A `tid` of 0 is the calling thread.
bool scheduling_get(int32_t tid, Scheduling *scheduling);
// For the calling thread.
bool scheduling_set(const Scheduling *scheduling);
