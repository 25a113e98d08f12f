// Files that processes hold through a mapping, which outlasts the descriptor that it was made from.
#pragma once

#include "collectors/filesystems/holders.h"

// It starts zeroed.
typedef struct MappedFiles {
    KeyMap looks; // by the key of the process
    Workers *workers;
} MappedFiles;

// Looks at some more processes, and adds all that is known to the open_file table.
void mapped_files_collect(MappedFiles *mappings, Holders *holders, Collection *collection);
// Leaves it ready for use.
void mapped_files_free(MappedFiles *mappings);
