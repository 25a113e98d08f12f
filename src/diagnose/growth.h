// Follows every figure that has a ceiling, for as long as its row lives, and lists those whose
// floor rises. Only one that changes costs anything.
#pragma once

#include "diagnose/floor.h"
#include "diagnose/thresholds.h"
#include "model/sample.h"

// A part comes before the whole that it belongs to.
typedef enum Gauge {
    GAUGE_PROCESS_MEMORY,
    GAUGE_PROCESS_FILES,
    GAUGE_PROCESS_THREADS,
    GAUGE_CGROUP_MEMORY,
    GAUGE_CGROUP_TASKS,
    GAUGE_KERNEL_MEMORY,
    GAUGE_MACHINE_MEMORY,
    GAUGE_MACHINE_FILES,
    GAUGE_MACHINE_TASKS,
    GAUGE_CONNTRACK,
    GAUGE_SPACE,
    GAUGE_INODES,
    GAUGE_COUNT
} Gauge;

typedef struct Growing {
    Gauge gauge;
    Key row;
    Rise rise;
    int64_t expires_nanoseconds;
    bool has_fallen; // it is listed for this one sample more
} Growing;

// It starts zeroed.
typedef struct Growth {
    KeyMap histories[GAUGE_COUNT]; // by the keys of the rows
    size_t histories_after_sweep[GAUGE_COUNT];
    ARRAY_OF(Growing) growing; // in the order of the gauges
} Growth;

void growth_update(Growth *growth, const Sample *sample, const Thresholds *limit);
// Leaves it empty, and ready for use.
void growth_clear(Growth *growth);

// These return NULL where there is none.
const Growing *growth_find(const Growth *growth, Gauge gauge, const Reading *row);
const Reading *growing_row(const Growing *growing, const Sample *sample);

double gauge_level(Gauge gauge, const Reading *row);
bool gauge_is_in_bytes(Gauge gauge);
