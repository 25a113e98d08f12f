// A cgroup's I/O, counted once: at the device where it enters the block layer.
#pragma once

#include "collectors/cgroups/devices.h"
#include "collectors/cgroups/io_limits.h"

// What is remembered of a cgroup that has done any I/O, or has had a limit on it.
typedef struct CgroupIo {
    IoLimits limits;
    KeyMap counts; // for each device its last ones, by {the hash of its number}
    uint64_t totals[IO_LIMIT_KINDS];
    uint64_t unpassed_bytes; // written to a loop device, and maybe still to reach a disk
} CgroupIo;

// A file that has counts for each device, what parses them, and the first of their columns.
typedef struct IoFile {
    CgroupParser *parse;
    ColumnId first;
    Span text; // from cgroup_devices_keep
} IoFile;

// Takes NULL, and fits key_map_free.
void cgroup_io_free(void *value);
// Makes it if it is NULL.
CgroupIo *cgroup_io_obtain(CgroupIo **io);

// Sets the file's columns in the cgroup's `row`.
void cgroup_io_count(CgroupIo **io, CgroupDevices *devices, KernelFiles *files, IoFile file,
                     Row *row);
