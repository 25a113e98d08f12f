// Counts events through perf_event_open. It fills the efficiency and counter tables.
#pragma once

#include "collectors/probes/counters/catalog.h"
#include "collectors/probes/probe.h"

typedef struct CounterSettings {
    const CounterEvent *events;
    size_t count;
} CounterSettings;

extern const Probe counters_probe;

// Whether this machine can count the event, as far as this user can find out.
bool counter_is_supported(const CounterEvent *event);
