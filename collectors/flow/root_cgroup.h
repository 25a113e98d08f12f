// The top of the unified cgroup hierarchy, whose hooks see every socket below it. Each socket has a
// place there, also where the controllers use version 1.
#pragma once

#include "base/error.h"
#include "collectors/collector.h"

// Returns a descriptor, or -1. In a container, that may be only the container's cgroup.
int root_cgroup_open(Collection *collection, Error *error);
bool is_root_cgroup(int cgroup);
