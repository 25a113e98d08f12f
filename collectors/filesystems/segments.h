// System V shared memory, which outlives its users and shows in no filesystem.
#pragma once

#include "collectors/filesystems/suspects.h"

// Adds a row to the large_file table for the segments of each creator, in usetop's IPC namespace
// and in those of `others`.
void segments_collect(Collection *collection, const NamespaceMembers *others);
