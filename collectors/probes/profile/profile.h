// The CPU profile: timer samples through perf_event_open, unwound and named as they arrive.
// It fills the profile, function, call, frame and sampled_thread tables.
#pragma once

#include "collectors/probes/probe.h"

enum {
    USUAL_SAMPLES_PER_SECOND = 999, // not 1,000, which would keep step with timers
    USUAL_STACK_BYTES = 16 << 10,
    MAX_STACK_BYTES = 60 << 10, // a whole record must stay under 64 KiB
};

typedef struct ProfileSettings {
    uint64_t samples_per_second;
    uint64_t stack_bytes; // how much of its stack each sample copies
    bool by_thread;       // keeps the stacks of threads with the same name apart
} ProfileSettings;

extern const Probe profile_probe;
