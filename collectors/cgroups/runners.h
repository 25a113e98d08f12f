// What the process table says about which cgroups have run, which spares asking each of them.
#pragma once

#include "collectors/cgroups/tree.h"

// Sets `ran_at_read` and `runner_microseconds` for the cgroups of the processes that have run since
// the previous snapshot. Hidden processes leave theirs unmarked.
void mark_runners(const CgroupTree *tree, const Collection *collection, uint64_t read_count);
