// Reads which large files a process maps. That waits for its address space, and so can hang.
#pragma once

#include "base/key_map.h"
#include "collectors/reading/workers.h"

#include <stdint.h>
#include <sys/types.h>

enum { MAX_MAPPED_FILES = 64, MAPPED_PATH_BYTES = 256 };

typedef struct MappedFile {
    dev_t mount_device; // as the mount list has it
    dev_t device;       // as stat gives it, which differs in btrfs and in an overlay
    uint64_t inode;
    uint64_t mapped_bytes;
    uint64_t first_range[2];
    uint64_t sectors;
    bool knows_size; // for a deleted file that takes root
    bool is_deleted;
    bool is_writable;
    char path[MAPPED_PATH_BYTES];
} MappedFile;

typedef struct MappingWork {
    WorkItem work;
    Key process;
    int living_id;
    size_t count;
    MappedFile files[MAX_MAPPED_FILES]; // those that are deleted, or shared and writable
} MappingWork;

MappingWork *mapping_work_new(Key process, int living_id);
