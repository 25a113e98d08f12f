// Cgroups as the rules speak of them.
#pragma once

#include "model/sample.h"

typedef struct Phrase {
    char text[160];
} Phrase;

// "cgroup db.service", "container web", or "this container" for the one in which usetop runs.
Phrase cgroup_called(const Reading *cgroup);
// The same for one that may be gone.
Phrase cgroup_at_called(const Sample *sample, const char *path);
// "the machine", or "the host" from inside a container.
const char *machine_called(const Sample *sample);

bool process_is_in(const Reading *process, const Reading *cgroup);

// NULL at the top.
const Reading *parent_cgroup(const Reading *cgroup);
// The part of a counter's rise that the cgroups below do not explain.
double own_rise(const Reading *cgroup, ColumnId column);

// The memory limit set on this very cgroup; NAN without one.
double own_memory_limit(const Reading *cgroup);
// The innermost cgroup of a process for that controller ("memory", "pids"), or NULL.
const Reading *cgroup_around(const Reading *process, const char *controller);
