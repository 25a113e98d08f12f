// What is kept of each timer, and the sums of their expiries and runs.
#pragma once

#include "collectors/probes/timers/owners.bpf.h"

// Timers that can be running on one CPU at once.
typedef enum TimerSlot { SLOT_TIMER, SLOT_SOFT_HRTIMER, SLOT_HARD_HRTIMER, SLOTS } TimerSlot;

typedef struct TimerRun {
    SeriesKey key;
    __u64 start; // 0 while nothing of the target's runs
} TimerRun;

typedef struct TimerKey {
    __u64 address; // of the timer or work, or of the task that sleeps
    __u64 function;
} TimerKey;

typedef struct Timer {
    __u64 expired; // 0 until it has
    __u64 started; // a work's run
    __u64 awaited; // when a task's timer should expire; 0 once it has, or was cancelled
    SeriesKey awaited_as;
    Owner owner;
    bool is_due;    // a work waits for a worker; a timerfd's expiry for an owner
    bool is_armed;  // a timerfd's owner is known
    bool is_wanted; // and it is the target
} Timer;

volatile bool is_armed;
TimerSeries blank_series; // never written
__u64 crowded_out;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MOST_SERIES);
    __type(key, SeriesKey);
    __type(value, TimerSeries);
} all_series SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MOST_TIMERS);
    __type(key, TimerKey);
    __type(value, Timer);
} timers SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SLOTS);
    __type(key, __u32);
    __type(value, TimerRun);
} runs SEC(".maps");

static __always_inline Timer *timer_at(const void *address, __u64 function)
{
    return map_find_or_add(&timers, &(TimerKey){(__u64)address, function}, &(Timer){0});
}

static __noinline void book_expiry(const SeriesKey *key, Timer *timer, __u64 now)
{
    if (timer != NULL) {
        timer->awaited = 0;
    }
    TimerSeries *series = map_find_or_add(&all_series, key, &blank_series);
    if (series == NULL || timer == NULL) {
        __sync_fetch_and_add(&crowded_out, 1);
        return;
    }
    // The address may have been another task's timer.
    if (timer->expired != 0 && timer->expired < now && timer->owner.pid == key->owner.pid) {
        histogram_add(&series->intervals, (now - timer->expired) / INTERVAL_SCALE);
    }
    timer->expired = now;
    timer->owner = key->owner;
    series->first = series->first ?: now;
    series->last = now > series->last ? now : series->last;
    __sync_fetch_and_add(&series->count, 1);
}

static __always_inline void book_run(const SeriesKey *key, __u64 start)
{
    const __u64 nanoseconds = bpf_ktime_get_ns() - start;
    TimerSeries *series = bpf_map_lookup_elem(&all_series, key);
    if (series == NULL) {
        return;
    }
    __sync_fetch_and_add(&series->run_nanoseconds, nanoseconds);
    if (nanoseconds > series->longest_run_nanoseconds) {
        series->longest_run_nanoseconds = nanoseconds;
    }
}

static __always_inline void begin_run(__u32 slot, const SeriesKey *key, Timer *timer)
{
    const __u64 now = bpf_ktime_get_ns();
    book_expiry(key, timer, now);
    TimerRun *run = bpf_map_lookup_elem(&runs, &slot);
    if (run != NULL) {
        *run = (TimerRun){*key, now};
    }
}

static __always_inline bool end_run(__u32 slot)
{
    TimerRun *run = bpf_map_lookup_elem(&runs, &slot);
    if (run == NULL || run->start == 0) {
        return false;
    }
    book_run(&run->key, run->start);
    run->start = 0;
    return true;
}
