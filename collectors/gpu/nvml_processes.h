// The processes on one of NVIDIA's GPUs.
#pragma once

#include "collectors/gpu/nvml_library.h"
#include "collectors/gpu/source.h"

// Adds their uses since `sampled_microseconds` to the report, and moves that time on.
void nvml_read_processes(const Nvml *nvml, NvmlDevice *device, uint64_t *sampled_microseconds,
                         Row *gpu, GpuReport *report);
