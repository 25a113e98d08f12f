// What the BPF programs that capture frames and usetop both see.
#pragma once

#include "collectors/probes/runtimes/interpreters/layout.h"

enum {
    MOST_INTERPRETERS = 4096,
    MOST_REMEMBERED_THREADS = 4096,
    CAPTURE_RING_BYTES = 4 << 20,
};

// Stands for a program in memory, as /proc/PID/stat shows it. A fork keeps it, so a worker has
// frames from its first sample on, and an exec changes it.
typedef struct ProgramKey {
    __u64 code_start;
    __u64 code_end;
    __u64 stack_start;
} ProgramKey;
