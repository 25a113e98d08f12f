// What the process table says about which cgroups have run, which spares asking each of them.
#pragma once

#include "collectors/cgroups/tree.h"

// Sets `ran_at_read` and `runner_microseconds` for the cgroups of the processes that have run or
// ended since the `earlier` table. Hidden processes leave theirs unmarked.
void mark_runners(const CgroupTree *tree, const Collection *collection, const Table *earlier,
                  uint64_t read_count);
// Whether the draft has every process of the machine.
bool sees_all_processes(const Collection *collection);
// Whether usetop is known to be outside any cgroup namespace.
bool sees_root_cgroup(const Collection *collection);
