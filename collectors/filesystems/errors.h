// The record of errors that ext4 and btrfs keep under /sys/fs.
#pragma once

#include "collectors/reading/mounts.h"

// The caller frees both. Each is NULL where the mount has none.
char *find_device_name(KernelFiles *files, const Mount *mount);
char *find_error_counts(KernelFiles *files, const Mount *mount, const char *device);

bool read_error_counts(KernelFiles *files, const char *path, uint64_t *errors);
// Whether it has met an error since it was mounted, of a sort that ends all writing.
bool ext4_has_stopped(const Collection *collection, const char *device);
