// The paths that files have for the containers that use them.
#pragma once

#include "collectors/reading/mounts.h"

// It starts zeroed, and keeps no namespace alive.
typedef struct ContainerViews {
    KeyMap by_namespace;
    int64_t surveyed_nanoseconds;
    Buffer path;
} ContainerViews;

typedef struct FileUser {
    int32_t pid;    // 0 where none is known
    int32_t parent; // stands in for one that has ended; may be 0
} FileUser;

// The texts last until the next call.
typedef struct SeenFile {
    const char *path;
    const char *container; // NULL for none, and until its name is known
} SeenFile;

void container_views_free(ContainerViews *views);

// `path` is the file's among usetop's own mounts, and it stays so for a user outside containers.
// Without a user it stays so too, unless the file lies in one container's own storage.
SeenFile container_views_see(ContainerViews *views, const Collection *collection, const Mounts *own,
                             const char *path, FileUser user);

// The name of a process's container, or NULL.
const char *container_of_process(const Collection *collection, int32_t pid);
