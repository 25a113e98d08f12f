// A running latency probe. Only with libbpf.
#pragma once

#include "collectors/probes/bpf/start.h"
#include "collectors/probes/latency/latency.h"
#include "collectors/probes/latency/latency.skel.h"
#include "collectors/probes/latency/places.h"
#include "collectors/probes/uprobes/uprobes.h"

typedef struct Latency {
    const LatencySettings *settings;
    ProbeTarget target;
    struct latency_bpf *program;
    Uprobes uprobes;
    ARRAY_OF(SiteOperands) sites; // by cookie
    struct ring_buffer *requests; // NULL without uprobes
    ARRAY_OF(UprobeRequest) unhandled;
    KeyMap placed_callers;
    size_t later_attachments;
    int64_t start_nanoseconds; // on the monotonic clock
} Latency;

// Attaches the program that fits each place, and then frees the places.
bool latency_attach_places(Latency *latency, Places *places, Error *error);
bool latency_await_requests(Latency *latency, Error *error);
// Attaches the uprobes that the BPF program has asked for since the last call.
void latency_serve_requests(void *state);

void latency_results(void *state, ProbeResults *results);
