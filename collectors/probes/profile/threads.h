// The threads of a profile: their names, which outlive them, and their samples.
#pragma once

#include "base/key_map.h"
#include "collectors/probes/probe.h"
#include "collectors/probes/symbols/function.h"

typedef struct SampledThread {
    pid_t pid;
    pid_t tid;
    TaskName name;
    const Function *root; // of its stacks; NULL until it is sampled under this name
    uint64_t samples;
    uint64_t kernel_samples;
    bool has_exited;
} SampledThread;

// It starts zeroed.
typedef struct SampledThreads {
    KeyMap by_id;
    size_t exits_since_sweep;
    uint64_t samples;
} SampledThreads;

void sampled_threads_free(SampledThreads *threads);

// A thread that is new here takes `name`, or with NULL the one in /proc.
SampledThread *sampled_thread(SampledThreads *threads, pid_t pid, pid_t tid, const char *name);
void sampled_thread_rename(SampledThreads *threads, pid_t pid, pid_t tid, const char *name);
// Exited threads with next to no samples are forgotten in time, which bounds the memory.
void sampled_thread_exit(SampledThreads *threads, pid_t pid, pid_t tid);

void sampled_threads_fill(const SampledThreads *threads, Table *table, bool knows_kernel);
