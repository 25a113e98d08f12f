// Reading one cgroup's files, of v1 and v2, into its row.
#pragma once

#include "collectors/cgroups/tree.h"

typedef enum CgroupFiles {
    FILES_CLOCK = 1 << 0,  // its CPU time
    FILES_CHEAP = 1 << 1,  // the cheap ones that show life where the clock cannot
    FILES_USE = 1 << 2,    // the rest of its use
    FILES_LIMITS = 1 << 3, // what changes only when somebody writes it
    FILES_MEMORY = 1 << 4, // the one among the cheap that shows reclaim
} CgroupFiles;

typedef struct CgroupReader {
    CgroupTree *tree;
    KernelFiles *files;
    bool is_live;
    uint64_t read_count;
    const Row *memory; // the machine's, of this snapshot; may be NULL
} CgroupReader;

// `which` has bits of CgroupFiles. A parent must be read before its children.
void cgroup_read(const CgroupReader *reader, Cgroup *cgroup, Row *row, unsigned which);

bool cgroup_row_has_own_limit(const Row *row);
