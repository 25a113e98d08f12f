// Cgroups as the rules speak of them.
#pragma once

#include "model/sample.h"

typedef struct Phrase {
    char text[160];
} Phrase;

// "cgroup db.service", or "this container" for the one in which usetop runs.
Phrase cgroup_called(const Reading *cgroup);
// "the machine", or "the host" from inside a container.
const char *machine_called(const Sample *sample);

bool process_is_in(const Reading *process, const Reading *cgroup);

// The memory limit set on this very cgroup; NAN without one.
double own_memory_limit(const Reading *cgroup);
// What it holds that reclaim cannot simply drop.
double held_memory(const Reading *cgroup);
// The cgroup itself or its nearest ancestor with a memory limit. Takes and may return NULL.
const Reading *nearest_memory_limit(const Reading *cgroup);
// The same for a process.
const Reading *memory_limit_over(const Reading *process);
