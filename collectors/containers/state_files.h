// Reading a runtime's files. They hold secrets, and anybody who runs a container may have made
// them.
#pragma once

#include "base/buffer.h"

#include <limits.h>

// It changes whenever the file is written or replaced. 0 where there is no such file.
typedef uint64_t FileStamp;

// A view of the files, and the text of the one that was last read.
typedef struct StateFiles {
    int machine_root;    // stays the caller's
    int32_t viewer;      // the process whose root the paths start from; 0 for the machine's
    char path[PATH_MAX]; // of that text, from the machine's root
    FileStamp stamp;
    Buffer text;
} StateFiles;

// Wipes the text.
void state_files_close(StateFiles *files);

// Gives the start of a very large file, and nothing of one that is not a regular file. The text
// stays valid until the next read.
bool state_read(StateFiles *files, Span *text, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));

FileStamp file_stamp(int machine_root, const char *path);
