// Whether a server keeps somebody waiting. Its counters cannot tell: they count what has ended, so
// they stand still as those of an idle mount do.
#pragma once

#include "collectors/nfs/mount_reader.h"
#include "collectors/nfs/waiters.h"

// What is known of those who wait, beyond one mount.
typedef struct NfsDemand {
    const BlockedThreads *threads;
    const Table *filesystems; // may be NULL
    bool has_one_server;
    int64_t now_milliseconds;
} NfsDemand;

// Sets NFS_SILENT_SINCE where it applies. `before` is NULL for a mount that is new.
void silence_judge(const NfsMount *mount, const NfsMount *before, const NfsDemand *demand);
