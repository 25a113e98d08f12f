// The events that can be counted, by the names that perf gives them.
#pragma once

#include "collectors/probes/perf/events.h"
#include "collectors/probes/perf/sources.h"

#define TRACEFS "/sys/kernel/tracing"

// The events from which ratios are derived.
typedef enum CounterRole {
    ROLE_NONE,
    ROLE_TASK_CLOCK,
    ROLE_CONTEXT_SWITCHES,
    ROLE_MIGRATIONS,
    ROLE_FAULTS,
    ROLE_MAJOR_FAULTS,
    ROLE_CYCLES,
    ROLE_INSTRUCTIONS,
    ROLE_BRANCHES,
    ROLE_BRANCH_MISSES,
    ROLE_CACHE_REFERENCES,
    ROLE_CACHE_MISSES,
    ROLE_TLB_MISSES,
    ROLE_COUNT
} CounterRole;

typedef struct CounterEvent {
    char name[96];
    const char *help; // NULL for an event that the kernel names
    uint32_t type;
    uint64_t config[3];
    CounterRole role; // those with a role are counted by default
} CounterEvent;

typedef ARRAY_OF(CounterEvent) CounterEvents;

// The kernel's generic events, whether this machine has them or not, and then those that its
// processors list in sysfs. `devices` is EVENT_SOURCES.
void counter_events_list(CounterEvents *events, const char *devices);

// An event of `known` by its name or short name, "r01c2" (a raw code), or "sched:sched_switch"
// (a tracepoint, where tracefs is mounted).
bool counter_event_find(const CounterEvents *known, Span name, CounterEvent *event);

// The names of the kernel's tracepoints, one on each line. It fails with what keeps them from us.
bool counter_tracepoints_read(Buffer *names, Error *error);

struct perf_event_attr counter_attributes(const CounterEvent *event);
bool counter_counts_nanoseconds(const CounterEvent *event);
// Whether it only ever happens in the kernel, and so reads 0 without the permission for that.
bool counter_needs_kernel(const CounterEvent *event);
