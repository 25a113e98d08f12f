// Looking through /proc/PID/fd of the processes in the draft, for a bounded time in each snapshot.
// A process is looked at again only after it has run, since nothing else changes what it holds.
#pragma once

#include "collectors/reading/descriptor_listing.h"

// It starts zeroed.
typedef struct DescriptorSweep {
    KeyMap visits; // by the key of the process
    bool includes_working_directories;
} DescriptorSweep;

// A working directory comes first. Returning false ends the sweep.
typedef bool (*DescriptorVisitor)(void *context, Descriptor *descriptor);

// Leaves out the processes that were looked at since the uptime `fresh_nanoseconds`. The
// collection is told of those that are forbidden, or that must wait for a later snapshot.
void sweep_descriptors(DescriptorSweep *sweep, Collection *collection, int64_t fresh_nanoseconds,
                       DescriptorVisitor visitor, void *context);

// Also makes the next sweep look at every process.
void descriptor_sweep_free(DescriptorSweep *sweep);
