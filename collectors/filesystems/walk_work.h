// Walks a filesystem for its largest files. That can wait for a disk, and stays within one mount.
#pragma once

#include "collectors/filesystems/suspects.h"
#include "collectors/reading/workers.h"

enum { MAX_LARGE_FILES = 8, MAX_WALKED_FILES = 20000, LARGE_PATH_BYTES = 512 };

// A file, or a directory for the files right in it where none of those is half of them.
typedef struct LargeFile {
    dev_t device;
    uint64_t inode;
    uint64_t sectors;
    uint64_t files;
    char path[LARGE_PATH_BYTES]; // below the mount point
} LargeFile;

typedef struct WalkResult {
    uint64_t used_blocks; // of the filesystem, at the time
    int64_t cost_nanoseconds;
    bool is_cut_short;
    size_t count;
    LargeFile largest[MAX_LARGE_FILES];
} WalkResult;

typedef struct WalkWork {
    WorkItem work;
    dev_t device;
    bool is_in_memory;
    bool may_keep; // the result that it was given, if as many blocks are still in use
    WalkResult result;
    char path[];
} WalkWork;

// `last` is NULL unless it may stand.
WalkWork *walk_work_new(const SuspectMount *suspect, const WalkResult *last);
