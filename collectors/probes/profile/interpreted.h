// Gets an interpreter's frames for each sample of some perf events: from BPF, at the sample's
// instant, or else by reading the process right after it.
#pragma once

#include "collectors/probes/runtimes/captures/captures.h"

// It starts zeroed but for its first two members.
typedef struct InterpretedSamples {
    Symbolizer *symbolizer;
    int64_t period_nanoseconds;
    const PerfEvents *events;
    Captures *captures;
    bool has_tried_bpf;
    bool is_attached;
    uint64_t late_samples;
} InterpretedSamples;

void interpreted_free(InterpretedSamples *samples);

// Call it between opening the events and their rings. BPF takes a moment to load, so unless the
// target has an interpreter or `expects_one`, that waits until one is sampled. The whole machine
// is searched for interpreters only with `expects_one`.
void interpreted_follow(InterpretedSamples *samples, PerfEvents *events, const ProbeTarget *target,
                        bool expects_one);
// Has the rings wake their reader as soon as a new program is sampled.
void interpreted_watch(const InterpretedSamples *samples, const PerfRings *rings);
// Call it before each draining of the rings.
void interpreted_pump(InterpretedSamples *samples);

// Whether the process has an interpreter that is known. If so, its next samples get frames.
bool interpreted_meet(InterpretedSamples *samples, pid_t pid);
// Tells the unwinding of a sample where its frames are.
void interpreted_supply(InterpretedSamples *samples, PerfStamp stamp, Unwinding *unwinding);
void interpreted_add_notes(const InterpretedSamples *samples, ProbeResults *results);
