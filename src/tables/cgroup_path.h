// Cgroup paths, and the lines of /proc/PID/cgroup that place a process in each hierarchy.
#pragma once

#include "model/sample.h"

// The process's path for a controller ("cpu", "memory", "pids", "blkio", "cpuset"): that of the v1
// hierarchy that has it, or else the v2 path, which a NULL controller asks for. Empty if neither.
Span cgroup_path_for(Span lines, const char *controller);
// The same for several, in one pass.
void cgroup_paths_for(Span lines, const char *const controllers[], size_t count, Span paths[]);
// The path that says most about the process. Empty if there is none.
Span cgroup_main_path(Span lines);

// Whether `path` is `ancestor` or lies below it.
bool cgroup_path_is_under(Span path, Span ancestor);
// Whether the process is in or under `path`, in any hierarchy.
bool cgroup_holds(Span path, Span lines);

// Empty for the root.
Span cgroup_parent_path(Span path);

// These return NULL where there is no such row.
const Reading *cgroup_find(const Sample *sample, Span path);
// The container in which usetop runs.
const Reading *cgroup_own_container_in(const Sample *sample);
