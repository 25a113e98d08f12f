// Which row of the filesystem table holds an open file. Its device number tells, except in btrfs,
// where each subvolume has its own, and in an overlay, which writes to another filesystem.
#pragma once

#include "collectors/reading/mounts.h"
#include "collectors/reading/workers.h"

#include <sys/stat.h>

// It starts zeroed.
typedef struct Holders {
    Mounts mounts;
    Workers *workers;
    // For one snapshot.
    const Table *filesystems;
    KeyMap traced; // the device of the holder, by {a file's device, its mount's id}
} Holders;

void holders_free(Holders *holders);
// At the start of each snapshot.
void holders_begin(Holders *holders, const Table *filesystems);

// The device under which that table lists the filesystem, if it does. `file` is what the process's
// descriptor leads to, or with AT_FDCWD its working directory.
dev_t holder_of(Holders *holders, const Collection *collection, int pid, int descriptor,
                const struct statx *file);
