// The target's processes, and the memory that they have together.
#pragma once

#include "base/key_map.h"
#include "collectors/probes/leaks/track.h"
#include "collectors/probes/target.h"
#include "collectors/reading/pace.h"

typedef struct Relative {
    pid_t pid;
    uint64_t space;      // stands for it until its next exec
    uint64_t exec_count; // 0 until it has been heard of
    bool is_searched;    // for allocators, since it last mapped a library
    bool was_searched;   // at all
    bool has_breakpoints;
    double seen_seconds; // when it was first heard of in this space
    double gone_seconds; // when it was found to have exited; 0 while it lives
    uint64_t first_bytes;
    uint64_t latest_bytes;
} Relative;

// It starts zeroed, but for its target.
typedef struct TargetFamily {
    ProbeTarget target;
    KeyMap relatives; // by pid
    uint64_t last_space;
    KeyMap ended_spaces; // whose blocks are yet to be forgotten
    Pace listing;
    Pace reading;
    double ended_seconds; // when most of the memory went with a process that exited; 0 for not
    ByteLevel own_bytes;  // anonymous memory, in RAM or in swap
    ByteLevel data_bytes; // what is mapped for writing, touched or not
} TargetFamily;

typedef ARRAY_OF(Relative *) Relatives;

void family_free(TargetFamily *family);

// The process of an event.
Relative *family_hear_of(TargetFamily *family, pid_t pid, uint64_t exec_count, double seconds);
// Looks for new and ended processes and reads their memory, as far as either is due.
void family_refresh(TargetFamily *family, double seconds);
// Whether the floor of their memory has risen lately.
bool family_is_growing(const TargetFamily *family, double seconds);
// The living ones, those that have grown most first. The caller frees the array.
Relatives family_by_growth(const TargetFamily *family);
