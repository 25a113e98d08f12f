// What the collector of GPUs asks of a kind of driver. Any call into a driver can hang along with
// its GPU, so a source goes to a worker thread for each read, and is left alone until it is back.
#pragma once

#include "collectors/collector.h"
#include "collectors/reading/workers.h"

// What one process uses of one GPU. NAN is unknown.
typedef struct GpuUse {
    Key gpu;
    int32_t pid;
    double busy_share; // since the last read
    double memory_bytes;
} GpuUse;

// It starts zeroed.
typedef struct GpuReport {
    ARRAY_OF(Row *) gpus;
    ARRAY_OF(GpuUse) uses;
    CollectorStatus status;
} GpuReport;

// Adds a copy, and returns that.
Row *gpu_report_add(GpuReport *report, const Row *identity);
// The one for that GPU and process, which knows nothing at first.
GpuUse *gpu_report_use(GpuReport *report, Key gpu, int32_t pid);
// Leaves it empty, and ready for use.
void gpu_report_clear(GpuReport *report);

void gpu_set_busy(Row *gpu, double share);
void gpu_set_asleep(Row *gpu);

// The first member of a driver's state.
typedef struct GpuSource {
    WorkItem work; // running it fills the report, and discarding it closes the source
    GpuReport report;
} GpuSource;

typedef struct GpuDriver {
    GpuSource *(*open)(void);
    // On the sampler's thread. Returns whether the work is to run; if not, the report is complete.
    bool (*prepare)(GpuSource *source, Collection *collection);
} GpuDriver;

extern const GpuDriver drm_driver;
extern const GpuDriver nvml_driver;
