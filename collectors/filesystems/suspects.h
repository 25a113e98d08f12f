// The filesystems whose contents can explain a shortage: every tmpfs, also those that only a
// container has mounted, and local ones that are filling up.
#pragma once

#include "collectors/containers/views.h"
#include "collectors/reading/mounts.h"

typedef struct SuspectMount {
    dev_t device;
    char *point; // as those who have mounted it see it
    char *path;  // as usetop reaches it
    bool is_in_memory;
    int32_t viewer; // one of those, if usetop is not; else 0
} SuspectMount;

typedef ARRAY_OF(SuspectMount) SuspectMountList;
// A pid for each namespace of one kind but usetop's own.
typedef ARRAY_OF(int) NamespaceMembers;

// It starts zeroed.
typedef struct SuspectMounts {
    SuspectMountList list;
    NamespaceMembers ipc_members; // each of those namespaces has shared segments of its own
    ContainerViews views;
    int64_t listed_nanoseconds;
} SuspectMounts;

// Renews the list, at most every few seconds. Returns whether it did.
bool suspects_refresh(SuspectMounts *suspects, const Collection *collection);
// NULL for any other device.
const SuspectMount *suspect_on(const SuspectMounts *suspects, dev_t device);
// A file in it, whose path begins with `point`, as the container that uses or owns it sees it.
SeenFile suspect_file_seen(SuspectMounts *suspects, const Collection *collection,
                           const SuspectMount *suspect, const char *path, int32_t user);
// Opens its top directory. Returns -1 if the path no longer leads there.
int suspect_open(const char *path, dev_t device);
// Leaves it ready for use.
void suspects_free(SuspectMounts *suspects);
