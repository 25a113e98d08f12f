// The server or daemon behind a wait that has no descriptor. The list of mounts tells, since a
// stat() would hang too.
#pragma once

#include "collectors/reading/mounts.h"
#include "collectors/reading/pace.h"

// The last process's, kept for a while. It starts zeroed.
typedef struct MountsOfProcess {
    Mounts list;
    pid_t pid;
    Pace pace;
} MountsOfProcess;

// As one of its living threads shows them. The result lasts until the next call.
const Mounts *mounts_of_process(MountsOfProcess *kept, KernelFiles *files, WatchedTask thread);

// These return NULL where there is none.

// `path` is absolute. Links in it are not followed.
const Mount *remote_mount_at(const Mounts *mounts, const char *path);
// A mount of the one NFS filesystem that there is.
const Mount *only_nfs_mount(const Mounts *mounts);

// "NFS server db1", or for others the type and the source. Release with free().
char *mount_called(const Mount *mount);
