// A running latency probe. Only with libbpf.
#pragma once

#include "collectors/probes/bpf/loader.h"
#include "collectors/probes/latency/latency.h"
#include "collectors/probes/latency/latency.skel.h"
#include "collectors/probes/latency/uprobes.h"

typedef struct Latency {
    const LatencySettings *settings;
    ProbeTarget target;
    struct latency_bpf *program;
    ARRAY_OF(UprobeLink) uprobes;
    int64_t start_nanoseconds; // on the monotonic clock
} Latency;

void latency_results(void *state, ProbeResults *results);
