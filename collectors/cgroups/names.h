// What a cgroup's path says: its place in the tree, its systemd unit, container and pod.
#pragma once

#include "model/row.h"

void cgroup_describe(Row *row, const char *path);

// The container id or name that one part of a path holds. Empty if none.
Span cgroup_container_in(Span part);
