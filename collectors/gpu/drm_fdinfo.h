// What /proc/PID/fdinfo tells of an open GPU, which the kernel calls a DRM client.
#pragma once

#include "base/span.h"

enum { MAX_DRM_ENGINES = 16 };

// A kind of work that the GPU can do beside others, such as drawing or decoding video.
typedef struct DrmEngine {
    uint64_t name_hash;
    uint64_t capacity; // how many of them there are
    bool has_nanoseconds;
    uint64_t busy_nanoseconds;
    // Some drivers count these instead.
    uint64_t busy_cycles;
    uint64_t total_cycles;
} DrmEngine;

typedef struct DrmUsage {
    bool has_id;
    uint64_t id; // the same in every descriptor of one client
    bool has_address;
    uint64_t address;
    DrmEngine engines[MAX_DRM_ENGINES];
    size_t engine_count;
    double memory_bytes; // NAN for unknown
} DrmUsage;

// False if the text is not that of a client.
bool drm_usage_parse(Span text, DrmUsage *usage);

// The share of the time since `before` in which an engine worked for the client; NAN for unknown.
// A count may step back for a while, so this also raises it to the earlier one.
double drm_engine_advance(DrmEngine *engine, const DrmUsage *before, int64_t elapsed_nanoseconds);
