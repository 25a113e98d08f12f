// Times events in the kernel: from one marker to another, a function's calls, disk requests, or
// waits for a CPU. Its tables are in tables/probes/latency.h.
#pragma once

#include "collectors/probes/latency/layout.h"
#include "collectors/probes/probe.h"

typedef enum LatencyKind {
    LATENCY_OF_MARKERS,
    LATENCY_OF_FUNCTION,
    LATENCY_OF_DISKS,
    LATENCY_OF_RUN_QUEUE,
} LatencyKind;

typedef enum Edge { EDGE_START, EDGE_END, EDGE_COUNT } Edge;

// Arguments are numbered from 1, and 0 stands for none.
typedef struct LatencySettings {
    LatencyKind kind;
    uint64_t slowest; // how many of the slowest events to keep

    const char *names[EDGE_COUNT]; // the two markers, or the function twice
    const char *file;              // holds them; NULL for the files that the target maps
    const char *command;           // what a target that awaits its exec will run
    uint8_t matched[MOST_MATCHED][EDGE_COUNT];
    struct {
        uint8_t address;
        uint8_t length; // 0 for a text that ends with a NUL
    } texts[MOST_TEXTS];
    bool crosses_threads; // an event may end in another thread of its process
    bool leaves_children; // only the target's own process is touched
} LatencySettings;

extern const Probe latency_probe;

// Whether it times user code, where a start is paired with its end.
static inline bool latency_is_of_pairs(const LatencySettings *settings)
{
    return settings->kind == LATENCY_OF_MARKERS || settings->kind == LATENCY_OF_FUNCTION;
}
