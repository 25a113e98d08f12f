// The error counts that ext4 and btrfs keep under /sys/fs.
#pragma once

#include "collectors/reading/mounts.h"

// The path of the mount's counts, which the caller frees. NULL where it has none.
char *find_error_counts(KernelFiles *files, const Mount *mount);
bool read_error_counts(KernelFiles *files, const char *path, uint64_t *errors);
