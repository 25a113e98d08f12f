// Gives processes the container and pod that they are in.
#pragma once

#include "collectors/task/scan/scan.h"

// Labels those whose cgroup was read in this round, or all if names have changed since `revision`.
// It needs the round's command lines.
void label_containers(Scan *scan, uint64_t *revision);
// For a process that lived between two rounds, and stayed in its parent's for all that is known.
void inherit_container(const Scan *scan, Row *row, int32_t parent_pid);
