// The NFS mounts of usetop's namespace, and then those that only others have.
#pragma once

#include "collectors/nfs/mountstats.h"
#include "collectors/nfs/namespaces.h"

typedef struct NfsMount {
    Row *row;
    NfsTraffic traffic;
} NfsMount;

// It starts zeroed.
typedef struct NfsMountReader {
    bool has_client;
    int64_t next_check_nanoseconds;
    MountCursor own_mounts;
    bool has_own_nfs;
    NfsNamespaces namespaces;
} NfsMountReader;

void nfs_mount_reader_free(NfsMountReader *reader);

// An NfsMount for each filesystem, by its row's key. Nothing is read while the kernel has no
// client.
KeyMap nfs_mounts_read(NfsMountReader *reader, Collection *collection);
void nfs_mounts_free(KeyMap *mounts);
