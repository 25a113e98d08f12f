// Which device holds a loop device's file. The mount list tells, where a stat() could hang.
#pragma once

#include "collectors/reading/mounts.h"

// It starts zeroed.
typedef struct Backing {
    Mounts mounts;
    KeyMap by_point; // by {the hash of the mount point}
} Backing;

void backing_free(Backing *backing);
void backing_refresh(Backing *backing, const Collection *collection);

// The mount that holds the file, or NULL.
const Mount *backing_mount(const Backing *backing, const char *path);
