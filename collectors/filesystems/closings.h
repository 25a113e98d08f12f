// Hears of each file that is closed after writing, through fanotify. That only notifies, and holds
// neither the file nor its mount. It takes CAP_SYS_ADMIN and Linux 5.1, and 5.13 for tmpfs.
#pragma once

#include "collectors/filesystems/suspects.h"

#include <fcntl.h>
#include <sys/stat.h>

// Names a file for as long as it exists.
typedef struct FileHandle {
    dev_t device;
    alignas(struct file_handle) char bytes[sizeof(struct file_handle) + MAX_HANDLE_SZ];
} FileHandle;

// It starts zeroed.
typedef struct Closings {
    int descriptor;   // 0 until it is opened
    int error_number; // of the last failure
    KeyMap watches;   // by {the filesystem's id}
} Closings;

typedef struct Closing {
    int pid;
    FileHandle file;
    const Moment *watched_since;
} Closing;

typedef ARRAY_OF(Closing) ClosingList;

// Listens to these filesystems too, where it can.
void closings_watch(Closings *closings, const SuspectMounts *suspects, const Moment *now);
// Those since the last call. The caller frees the items.
ClosingList closings_take(const Closings *closings);
// Leaves it ready for use.
void closings_free(Closings *closings);

// False once the file is deleted. `top` is an open directory of its filesystem. `path` may be NULL.
bool look_at_handle(int top, const FileHandle *file, struct statx *status, char **path);
