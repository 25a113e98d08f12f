// Which row of the filesystem table holds an open file. Its device number tells, except in btrfs,
// where each subvolume has its own, and in an overlay, which writes to another filesystem.
#pragma once

#include "collectors/reading/mounts.h"
#include "collectors/reading/workers.h"

#include <sys/stat.h>

typedef struct HoldingFilesystem {
    dev_t device; // under which the filesystem table lists it, if it does
    bool is_in_memory;
} HoldingFilesystem;

// It starts zeroed.
typedef struct Holders {
    dev_t shared_memory;  // the device of memfds, System V segments and shared anonymous mappings
    const Mounts *mounts; // while a file is traced
    Workers *workers;
    // For one snapshot.
    const Table *filesystems;
    KeyMap traced; // a HoldingFilesystem by {a file's device, its mount's id}
} Holders;

void holders_free(Holders *holders);
// At the start of each snapshot.
void holders_begin(Holders *holders, const Table *filesystems);

// `file` is what the process's descriptor leads to, or with AT_FDCWD its working directory.
HoldingFilesystem holder_of(Holders *holders, const Collection *collection, int pid, int descriptor,
                            const struct statx *file);
// For a file that it maps, whose device /proc/PID/maps gives.
HoldingFilesystem holder_of_mapping(Holders *holders, const Collection *collection, int pid,
                                    dev_t device);

// Says in a row of the open_file table who has the file, and where it lies.
void describe_holding(Row *row, const Holders *holders, const Row *process,
                      HoldingFilesystem holder);
