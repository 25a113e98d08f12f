// The allocators in the target's files, and where breakpoints see their calls.
#pragma once

#include "collectors/probes/latency/places.h"
#include "collectors/probes/leaks/names.h"

// It starts zeroed.
typedef struct Allocators {
    KeyMap seen_files;
    Places places[NO_ALLOCATOR_CALL]; // that were found and have not been taken yet
    char file_name[64];               // of the allocator; another goes before glibc's
    const CollectedHeap *collected;
    Error trouble; // why one cannot be watched
} Allocators;

// Looks through those files of these processes that are new. Only with elfutils.
void allocators_search(Allocators *allocators, const PidList *pids);
