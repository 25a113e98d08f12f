// How the tables of files name one, so that rules can match their rows.
#pragma once

#include "base/key_map.h"
#include "base/span.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { SECTOR_BYTES = 512 };

static inline Key file_key(dev_t device, uint64_t pid, uint64_t inode)
{
    return (Key){((uint64_t)major(device) << 20 | minor(device)) << 32 | pid, inode};
}

static inline dev_t device_of(const struct statx *file)
{
    return makedev(file->stx_dev_major, file->stx_dev_minor);
}

// Whether the files of such a filesystem take memory that cannot be dropped. Takes NULL.
static inline bool is_in_memory_type(const char *type)
{
    return type != NULL && span_lists(span_of("devtmpfs ramfs tmpfs"), ' ', type);
}
