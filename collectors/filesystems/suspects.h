// The filesystems whose contents can explain a shortage: every tmpfs, also those that only a
// container has mounted, and local ones that are filling up.
#pragma once

#include "collectors/reading/mounts.h"

typedef struct SuspectMount {
    dev_t device;
    char *point; // as those who have mounted it see it
    char *path;  // as usetop reaches it
    bool is_in_memory;
} SuspectMount;

typedef ARRAY_OF(SuspectMount) SuspectMountList;
// A pid for each namespace of one kind but usetop's own.
typedef ARRAY_OF(int) NamespaceMembers;

// It starts zeroed.
typedef struct SuspectMounts {
    SuspectMountList list;
    NamespaceMembers ipc_members; // each of those namespaces has shared segments of its own
    Mounts mounts;
    int64_t listed_nanoseconds;
} SuspectMounts;

// Renews the list, at most every few seconds. Returns whether it did.
bool suspects_refresh(SuspectMounts *suspects, const Collection *collection);
// NULL for any other device.
const SuspectMount *suspect_on(const SuspectMounts *suspects, dev_t device);
// Opens its top directory. Returns -1 if the path no longer leads there.
int suspect_open(const char *path, dev_t device);
// Leaves it ready for use.
void suspects_free(SuspectMounts *suspects);
