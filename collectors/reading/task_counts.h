// The kernel's own counts of tasks, from /proc/loadavg.
#pragma once

#include "collectors/collector.h"

// What is unknown is 0.
typedef struct TaskCounts {
    uint64_t running;
    uint64_t threads;
    uint64_t last_pid;
} TaskCounts;

TaskCounts task_counts_parse(Span loadavg);
TaskCounts task_counts_read(KernelFiles *files);
