// What NVML tells of one GPU.
#pragma once

#include "collectors/gpu/nvml_library.h"
#include "model/row.h"

typedef struct NvidiaGpu {
    NvmlDevice *device;
    Row *identity; // with all that does not change, and the faults so far
    bool is_open;
    uint64_t sampled_microseconds;
} NvidiaGpu;

// Subscribes `events`, which may be NULL, to its faults.
NvidiaGpu nvidia_gpu_open(const Nvml *nvml, uint32_t index, NvmlEventSet *events);
// Returns whether it could be reached.
bool nvidia_gpu_read(const Nvml *nvml, NvmlDevice *device, Row *gpu);

Row *nvidia_row_new(uint32_t index, const char *address);
