// The buffers, one for each CPU, through which the kernel hands over samples and task changes.
#pragma once

#include "collectors/probes/perf/events.h"

typedef struct PerfRings PerfRings;

typedef void (*PerfRecordHandler)(void *context, const struct perf_event_header *header, Span body);

// Gives the events the attributes that the rings rely on. Each record then ends in, and each sample
// begins with, a PerfStamp.
void perf_rings_prepare(struct perf_event_attr *attributes);

typedef struct PerfStamp {
    int32_t pid;
    int32_t tid;
    int64_t nanoseconds;
} PerfStamp;

// Takes the output of events that were opened on each CPU.
PerfRings *perf_rings_open(const PerfEvents *events, Error *error);
// Takes that of other events, whose records are larger, in place of theirs. What has not been
// drained is dropped, and the descriptor stays.
bool perf_rings_enlarge(PerfRings *rings, const PerfEvents *events, Error *error);
// Takes NULL.
void perf_rings_close(PerfRings *rings);

// Readable when a ring is filling up.
int perf_rings_descriptor(const PerfRings *rings);
// Hands over every record so far in the order of time, so that a mapping made on one CPU is known
// before a sample in it on another.
void perf_rings_drain(PerfRings *rings, PerfRecordHandler handle, void *context);
