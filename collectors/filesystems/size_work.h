// Asks a filesystem for its size, which may never return.
#pragma once

#include "collectors/reading/workers.h"
#include "model/row.h"

#include <stdatomic.h>
#include <sys/statfs.h>

typedef enum Hazard {
    HAZARD_NONE,
    HAZARD_MAY_NEVER_END,    // not even on SIGKILL, as with FUSE
    HAZARD_MAY_BE_SHUT_DOWN, // and would still tell its size, as XFS does
} Hazard;

typedef struct SizeWork {
    WorkItem work;
    Key key;
    atomic_bool has_begun; // only this may be read before it is finished
    bool is_shut_down;
    int error_number; // 0 on success
    struct statfs size;
    char path[];
} SizeWork;

SizeWork *size_work_new(Key key, const char *path, Hazard hazard);
// Writes an answer to a row of the filesystem table.
void size_work_fill(const SizeWork *answer, Row *row);
