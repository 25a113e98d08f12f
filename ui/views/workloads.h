// The cgroups that people think of as things that run, and the limits that they are up against.
#pragma once

#include "model/sample.h"

typedef struct Workloads {
    KeyMap parents;   // the cgroups that have others below them, by {the hash of the path}
    bool has_managed; // some cgroup is a container or a service
} Workloads;

Workloads workloads_of(const Sample *sample);
void workloads_free(Workloads *workloads);
// A container, a service or session outside containers, a cgroup that its quota holds back, or one
// that has tasks and belongs to none of those.
bool is_workload(const Workloads *workloads, const Reading *cgroup);

typedef struct LimitShare {
    const char *resource;
    const Field *share; // of the smallest limit among a cgroup and its ancestors
    const Field *own;   // the limit that is set on the cgroup itself
} LimitShare;

// It ends with a NULL share.
extern const LimitShare limit_shares[];

typedef struct NearestLimit {
    const char *resource;
    const Field *share; // NULL, and NAN below, without any limit
    double percent;
} NearestLimit;

NearestLimit nearest_limit(const Reading *cgroup);
NearestLimit nearest_own_limit(const Reading *cgroup);
