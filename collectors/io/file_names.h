// The paths of traced files. The kernel tells the part within a filesystem, and the list of mounts
// the rest: usetop's own list, or that of a process which has the filesystem to itself.
#pragma once

#include "collectors/containers/views.h"
#include "collectors/io/layout.h"
#include "collectors/reading/mounts.h"

// It starts zeroed.
typedef struct FileNames {
    KeyMap by_file;
    const Mounts *own_mounts; // for one round
    MountCursor followed_mounts;
    KeyMap foreign_mounts; // by {a filesystem's device number}
    ContainerViews views;
    int64_t now_nanoseconds;
    Buffer path;
} FileNames;

void file_names_free(FileNames *names);

// Before each round of the calls below. It forgets the files that have been idle for long, and
// returns whether the mounts have changed.
bool file_names_refresh(FileNames *names, const Collection *collection);
void file_names_learn(FileNames *names, const IoPath *record, size_t bytes);
bool file_names_know(const FileNames *names, uint64_t file);
// For a file that is known, as its user sees it if that is in a container. NULL where it has no
// name. The text lasts until the next call.
const char *file_names_path(FileNames *names, const Collection *collection, uint64_t file,
                            FileUser user);
