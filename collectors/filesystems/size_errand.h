// Asks a filesystem for its size, which may never return.
#pragma once

#include "base/key_map.h"
#include "collectors/reading/errands.h"

#include <sys/statfs.h>

typedef struct SizeErrand {
    Errand errand;
    Key key;
    int error_number; // 0 on success
    struct statfs size;
    char path[];
} SizeErrand;

SizeErrand *size_errand_new(Key key, const char *path, bool is_fuse);
