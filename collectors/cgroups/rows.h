// Makes a cgroup's row, with its names and effective limits, and puts it into the draft if it has
// changed. Each read also decides whether the cgroup is warm.
#pragma once

#include "collectors/cgroups/pass.h"

void cgroup_row_read_afresh(const CgroupPass *pass, Cgroup *cgroup);
void cgroup_row_read_use(const CgroupPass *pass, Cgroup *cgroup);
// Reads the files in `which`, and the rest of its use only if those have moved.
void cgroup_row_probe(const CgroupPass *pass, Cgroup *cgroup, unsigned which);
// Describes every cgroup again once the names of containers have changed.
void cgroup_rows_follow_names(const CgroupPass *pass);
