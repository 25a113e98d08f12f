// Keeps a lookup that is repeated to a share of the time: it rests in proportion to its cost.
#pragma once

#include "base/clock.h"

#include <sys/param.h>

// It starts zeroed, and due.
typedef struct Pace {
    int64_t done_nanoseconds; // on the monotonic clock
    int64_t rest_nanoseconds;
    int64_t began_cpu_nanoseconds;
} Pace;

static inline int64_t pace_age_nanoseconds(const Pace *pace)
{
    return clock_monotonic_nanoseconds() - pace->done_nanoseconds;
}

// False while it rests. Otherwise the caller does the work, and calls pace_end.
static inline bool pace_begin(Pace *pace)
{
    if (pace_age_nanoseconds(pace) < pace->rest_nanoseconds) {
        return false;
    }
    pace->began_cpu_nanoseconds = clock_thread_cpu_nanoseconds();
    return true;
}

static inline void pace_end(Pace *pace, int rest_per_cost)
{
    const int64_t cost_nanoseconds = clock_thread_cpu_nanoseconds() - pace->began_cpu_nanoseconds;
    pace->done_nanoseconds = clock_monotonic_nanoseconds();
    pace->rest_nanoseconds = rest_per_cost * cost_nanoseconds;
}

// The same, with a rest within bounds.
static inline void pace_end_within(Pace *pace, int rest_per_cost, int64_t shortest_nanoseconds,
                                   int64_t longest_nanoseconds)
{
    pace_end(pace, rest_per_cost);
    pace->rest_nanoseconds =
        MIN(MAX(pace->rest_nanoseconds, shortest_nanoseconds), longest_nanoseconds);
}
