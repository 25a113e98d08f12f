// The counters of as many of a target's threads as one table of descriptors can hold.
#pragma once

#include "collectors/probes/counters/counters.h"
#include "collectors/probes/counters/summary.h"

typedef struct Counter {
    CounterEvent event;
    CounterState state;
    PerfEvents kinds[MAX_CORE_KINDS]; // one set for each kind of core that has the event
    size_t kind_count;
    CounterRead sum; // as last read
} Counter;

typedef struct CounterBatch {
    const CounterSettings *settings;
    PerfScope scope; // it does not own the threads
    ARRAY_OF(Counter) all;
    Counter canary; // of a command: every program that is really measured has page faults
    bool is_open;
    bool is_user_only;
    size_t refused_threads;
} CounterBatch;

// The most that each thread takes.
size_t counters_descriptors(const CounterSettings *settings);

// Each is a job for spare_table_run(), on a CounterBatch. If opening fails, errno says why.
void counter_batch_open(void *argument);
void counter_batch_enable(void *argument);
void counter_batch_read(void *argument);
void counter_batch_close(void *argument);
