// What the collector of cgroups keeps, and what one of its passes over the tree works with.
#pragma once

#include "collectors/cgroups/files.h"
#include "collectors/cgroups/own.h"

typedef struct Cgroups {
    CgroupTree tree;
    OwnCgroups own;
    uint64_t online_cpus;
    uint64_t read_count;
    uint64_t marked_at_read;     // when the runners were last marked
    const Table *processes;      // at the last read
    uint64_t reclaimed_pages;    // by the whole machine
    uint64_t reclaim_until_read; // by when every cgroup has been asked since that rose
    uint64_t names_revision;
} Cgroups;

typedef struct CgroupPass {
    Cgroups *state;
    CgroupReader reader;
    const Collection *collection;
    bool has_processes;
    bool knows_all_runners;
} CgroupPass;
