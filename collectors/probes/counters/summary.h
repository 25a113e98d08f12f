// From what counters read to counts, ratios and what they mean.
#pragma once

#include "collectors/probes/counters/catalog.h"
#include "collectors/probes/probe.h"
#include "tables/probes/counter.h"

// As read() gives it.
typedef struct CounterRead {
    uint64_t value;
    uint64_t enabled_nanoseconds;
    uint64_t running_nanoseconds; // less, when events take turns on the processor's few counters
} CounterRead;

typedef struct CounterTotal {
    const CounterEvent *event;
    CounterState state;
    CounterRead sum;
} CounterTotal;

void counter_total_add(CounterTotal *total, CounterRead part);

// Adds both tables and the notes that interpret them.
void counters_summarise(const CounterTotal totals[], size_t count, const ProbeTarget *target,
                        ProbeResults *results);
