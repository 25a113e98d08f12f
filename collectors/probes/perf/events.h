// One kind of perf event, opened on all that a target consists of.
#pragma once

#include "collectors/probes/probe.h"

#include <linux/perf_event.h>

// The threads to attach to; none for the whole machine.
typedef struct PerfScope {
    ProbeTarget target;
    PidList threads;
} PerfScope;

typedef struct PerfEvent {
    int descriptor;
    int cpu; // -1 for an event that follows its thread everywhere
} PerfEvent;

typedef struct PerfEvents {
    ARRAY_OF(PerfEvent) all;
    bool is_user_only;      // the kernel's share is not permitted, and so left out
    bool has_small_records; // so that the smallest rings will do
    bool wakes_at_once;     // their reader, at each record
    size_t refused_threads; // of other users
} PerfEvents;

// Release with free(scope.threads.items).
PerfScope perf_scope_of(const ProbeTarget *target);
int perf_cpu_count(void);

// Returns a descriptor that closes on exec, or -1.
int perf_open(struct perf_event_attr attributes, pid_t tid, int cpu);
int perf_open_in_group(struct perf_event_attr attributes, pid_t tid, int cpu, int leader);

// Opens the event switched off, with new threads and children inheriting it. An event that writes
// to a ring needs `on_each_cpu`. On failure nothing stays open, and errno says why.
bool perf_events_open(PerfEvents *events, struct perf_event_attr attributes, const PerfScope *scope,
                      bool on_each_cpu);
// Leaves a command that has yet to start alone: its events switch on when it does.
void perf_events_enable(const PerfEvents *events, const PerfScope *scope);
void perf_events_close(PerfEvents *events);

bool perf_is_refusal(int error_number);
// Sets the one line that says what errno means here, and returns false.
bool perf_explain_failure(const ProbeTarget *target, Error *error);
void perf_note_refused_threads(ProbeResults *results, size_t count);
// What a user lacks whose events leave the kernel out.
#define PERF_KERNEL_NEEDS "root, CAP_PERFMON, or kernel.perf_event_paranoid at 1 or lower"
// Why a command's events never switched on.
#define PERF_DETACHED_NOTE \
    "The kernel lets nobody measure a command that gains privileges as it starts."
