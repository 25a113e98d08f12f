// What the timers probe's BPF program and usetop both see.
#pragma once

#include "collectors/probes/bpf/histogram_layout.h"

#include <stdbool.h>

enum {
    MOST_SERIES = 4096,
    MOST_TIMERS = 32768,
    MOST_CALLBACKS = 2048,
    // Intervals are divided by this, so that a histogram reaches from 1 µs to 4 hours.
    INTERVAL_SCALE = 64,
};

// What a timer's function tells about the structure around it.
typedef enum Role {
    ROLE_HRTIMER,
    ROLE_TIMER,
    ROLE_WORK,
    ROLE_SLEEP,
    ROLE_TIMEOUT,
    ROLE_TIMERFD,
    ROLE_POSIX,
    ROLE_ITIMER,
} Role;

// The kernel's functions that have a role of their own.
#define EACH_FUNCTION_WITH_ROLE(DO)        \
    DO("delayed_work_timer_fn", ROLE_WORK) \
    DO("hrtimer_wakeup", ROLE_SLEEP)       \
    DO("process_timeout", ROLE_TIMEOUT)    \
    DO("timerfd_tmrproc", ROLE_TIMERFD)    \
    DO("posix_timer_fn", ROLE_POSIX)       \
    DO("it_real_fn", ROLE_ITIMER)

// Whether a task starts it, and starts it again after each expiry.
static inline bool role_is_started_by_task(Role role)
{
    return role == ROLE_SLEEP || role == ROLE_TIMERFD || role == ROLE_POSIX || role == ROLE_ITIMER;
}

typedef struct Callback {
    char name[96]; // empty where the kernel cannot name it
    __u32 role;
} Callback;

typedef struct Owner {
    __u32 pid; // 0 for none
    __u32 unused;
    char name[16];
} Owner;

// The expiries that make one row. Timers that a thread sets to different intervals stay apart.
typedef struct SeriesKey {
    __u64 function;
    __u64 set_interval;
    Owner owner;
} SeriesKey;

typedef struct TimerSeries {
    __u64 count;
    __u64 first; // both are on the monotonic clock
    __u64 last;
    __u64 run_nanoseconds;
    __u64 longest_run_nanoseconds;
    Histogram intervals; // between two expiries of one and the same timer
} TimerSeries;
