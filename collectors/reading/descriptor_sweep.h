// Looking through /proc/PID/fd of the processes in the draft, for a bounded time in each snapshot.
// A process is looked at again only after it has run, since nothing else changes what it holds.
#pragma once

#include "collectors/collector.h"

#include <sys/stat.h>

// It starts zeroed.
typedef struct DescriptorSweep {
    KeyMap visits; // by the key of the process
    bool includes_working_directories;
} DescriptorSweep;

// `link` is the descriptor's name in the open `directory`. A working directory comes first, with
// the number AT_FDCWD. Returning false ends the sweep.
typedef bool (*DescriptorVisitor)(void *context, const Row *process, int directory,
                                  const char *link, int number);

// Leaves out the processes that were looked at since the uptime `fresh_nanoseconds`. The
// collection is told of those that are forbidden, or that must wait for a later snapshot.
void sweep_descriptors(DescriptorSweep *sweep, Collection *collection, int64_t fresh_nanoseconds,
                       DescriptorVisitor visitor, void *context);

// The inode in a link's target like "socket:[12]". 0 for any other.
uint64_t socket_inode_in(Span target);

// Whether it was opened for reading (S_IRUSR) or writing (S_IWUSR), as the link's own mode tells.
bool descriptor_has_mode(int directory, const char *link, mode_t mode);

// Also makes the next sweep look at every process.
void descriptor_sweep_free(DescriptorSweep *sweep);
