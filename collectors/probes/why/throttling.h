// How long CPU limits have held a process's cgroup back.
#pragma once

#include "collectors/reading/kernel_files.h"

typedef struct CpuLimit {
    char *statistics_path;
    char *cgroup;
    uint64_t first_nanoseconds;
} CpuLimit;

// Its cgroup's, and those of the ancestors.
typedef ARRAY_OF(CpuLimit) CpuLimits;

typedef struct Throttling {
    const char *cgroup; // that was held back longest
    uint64_t nanoseconds;
} Throttling;

CpuLimits cpu_limits_find(KernelFiles *files, pid_t pid);
void cpu_limits_free(CpuLimits *limits);
// Since they were found, and summed over CPUs.
Throttling cpu_limits_throttling(const CpuLimits *limits, KernelFiles *files);
// How much of the time that so many threads were queued was the limit's doing.
int64_t throttled_part(Throttling throttling, int64_t queued_nanoseconds, size_t threads);
