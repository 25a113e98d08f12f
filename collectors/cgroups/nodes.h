// Adding cgroups to the tree and taking them out, for tree.c.
#pragma once

#include "collectors/cgroups/tree.h"

// Makes it and its ancestors where they are missing, as yet with no place.
Cgroup *cgroup_obtain(CgroupTree *tree, Span path);
// Takes it and all below it out of one hierarchy, and frees those that are then in none.
void cgroup_leave(CgroupTree *tree, Cgroup *cgroup, Controller place);
// Frees every cgroup.
void cgroup_tree_clear(CgroupTree *tree);
