// Uprobes as trace events, which are defined in tracefs and stay until they are removed.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct TraceEvents {
    int tracefs;
    int definitions;
    char group[40];
} TraceEvents;

typedef struct TracePlace {
    int file; // any descriptor of it
    uint64_t offset;
    uint64_t semaphore_offset; // 0 without one
} TracePlace;

// It needs no mount of tracefs, and leaves none.
bool trace_events_open(TraceEvents *events, Error *error);
// Removes those that are no longer in use, and any that an earlier usetop had to leave.
void trace_events_close(TraceEvents *events);

// An event gets all its places before it is used.
bool trace_event_add_place(const TraceEvents *events, size_t number, const TracePlace *place,
                           Error *error);
// What perf_event_open knows it by.
bool trace_event_id(const TraceEvents *events, size_t number, uint64_t *id, Error *error);
