// What a probe watches.
#pragma once

#include "base/error.h"
#include "collectors/probes/proc.h"

typedef struct ProbeTarget {
    pid_t pid; // 0 for the whole machine
    pid_t tid; // one thread of that process, or 0 for all of them and their children
    // The process is usetop's own child. It runs its command once the probe has started.
    bool awaits_exec;
} ProbeTarget;

// The target that a process or thread id names.
bool probe_target_find(pid_t id, ProbeTarget *target, Error *error);

// Appends the target's process and, unless it is one thread, every descendant that it has now.
void probe_target_processes(const ProbeTarget *target, PidList *pids);
// Appends the threads of those processes, or the one thread.
void probe_target_threads(const ProbeTarget *target, PidList *tids);
