// What a cgroup's path says: its place in the tree, its systemd unit, container and pod.
#pragma once

#include "collectors/containers/containers.h"

void cgroup_describe(Row *row, const char *path, const ContainerLabel *label);
