// Where usetop itself runs.
#pragma once

#include "collectors/cgroups/files.h"

// The hashes of two paths; 0 for none.
typedef struct OwnCgroups {
    uint64_t cgroup;
    uint64_t container;
} OwnCgroups;

OwnCgroups find_own_cgroups(const CgroupReader *reader);
