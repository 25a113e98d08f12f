// The file_writer table: what each process adds to a filesystem with files that it closes again, so
// that no search of descriptors finds them. Files that are deleted again are taken off.
#pragma once

#include "collectors/filesystems/closings.h"

typedef struct WrittenFile WrittenFile;

// It starts zeroed.
typedef struct FileWriters {
    Closings closings;
    KeyMap writers; // by the keys of their rows
    KeyMap files;   // by {device, inode}
    ARRAY_OF(WrittenFile *) review_queue;
} FileWriters;

// `has_new_suspects` says that their list was renewed since the last call.
void file_writers_collect(FileWriters *writers, SuspectMounts *suspects, bool has_new_suspects,
                          Collection *collection);
// Leaves it ready for use.
void file_writers_free(FileWriters *writers);
