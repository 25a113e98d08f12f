// What a probe watches.
#pragma once

#include "base/error.h"
#include "collectors/probes/proc.h"
#include "tables/wants.h"

// The target that a process or thread id names.
bool probe_target_find(pid_t id, ProbeTarget *target, Error *error);

// Appends the target's process and, unless it is one thread, every descendant that it has now.
void probe_target_processes(const ProbeTarget *target, PidList *pids);
// Appends the threads of those processes, or the one thread.
void probe_target_threads(const ProbeTarget *target, PidList *tids);
