// GPUs that power down when idle, as in laptops. Asking a driver wakes its GPU, and asking it every
// second keeps that awake. The files read here belong to the bus, and do neither.
#pragma once

#include "collectors/collector.h"

// `device` is its folder in sysfs.
bool gpu_is_asleep(KernelFiles *files, const char *device);

// The uptime until which an idle GPU is to be left alone, so that it can doze off. 0 for one that
// never has.
int64_t gpu_rest_end(const Collection *collection, const char *device);
