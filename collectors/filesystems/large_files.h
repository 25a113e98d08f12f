// The large_file table's rows about files.
#pragma once

#include "collectors/filesystems/suspects.h"
#include "collectors/reading/workers.h"

// It starts zeroed.
typedef struct LargeFiles {
    KeyMap surveys; // by {device}
    Workers *workers;
} LargeFiles;

void large_files_collect(LargeFiles *files, SuspectMounts *suspects, Collection *collection);
// Leaves it ready for use.
void large_files_free(LargeFiles *files);
