// The clocks, in nanoseconds.
#pragma once

#include <stdint.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)
#define NANOSECONDS_PER_MILLISECOND INT64_C(1000000)
#define NANOSECONDS_PER_MICROSECOND INT64_C(1000)

// From the first time to the last, both included, on the wall clock.
typedef struct TimeRange {
    int64_t first_nanoseconds;
    int64_t last_nanoseconds;
} TimeRange;

static inline bool period_holds(TimeRange period, int64_t wall_nanoseconds)
{
    return wall_nanoseconds >= period.first_nanoseconds &&
           wall_nanoseconds <= period.last_nanoseconds;
}

// Time since boot. It runs on during suspend and is never set, so intervals are measured on it.
int64_t clock_uptime_nanoseconds(void);
// For deadlines.
int64_t clock_monotonic_nanoseconds(void);
int64_t clock_wall_nanoseconds(void);
int64_t clock_thread_cpu_nanoseconds(void);
// The time so far ahead, for a wait on CLOCK_MONOTONIC.
struct timespec clock_deadline_in(int64_t nanoseconds);

int64_t nanoseconds_from_timespec(struct timespec time);
struct timespec timespec_from_nanoseconds(int64_t nanoseconds);
int64_t nanoseconds_from_seconds(double seconds);
double seconds_from_nanoseconds(int64_t nanoseconds);

typedef struct Rfc3339 {
    char text[40];
} Rfc3339;

// In UTC, to the millisecond.
Rfc3339 rfc3339_time(int64_t wall_nanoseconds);

// The length of the tick in which /proc counts times.
static inline int64_t nanoseconds_per_tick(uint32_t ticks_per_second)
{
    return NANOSECONDS_PER_SECOND / ticks_per_second;
}
