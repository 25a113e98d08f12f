// One process's descriptors, from /proc/PID/fd. Once a collector has read all of a short list, the
// others get it from memory for the rest of that round.
#pragma once

#include "collectors/collector.h"

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

typedef struct Descriptor {
    const Row *process;
    int number;    // AT_FDCWD for a working directory
    int directory; // with `link`, for the *at() calls
    char link[40];
    bool has_target;
    char target[PATH_MAX];
} Descriptor;

// Where it leads: "pipe:[12]", "socket:[13]" or a path. Empty if it has been closed.
Span target_of_descriptor(Descriptor *descriptor);
void descriptor_of_working_directory(Descriptor *descriptor, const Collection *collection,
                                     const Row *process);

// Whether it was opened for reading (S_IRUSR) or writing (S_IWUSR), as the link's own mode tells.
bool descriptor_has_mode(int directory, const char *link, mode_t mode);
// The inode in a link's target like "socket:[12]". 0 for any other.
uint64_t socket_inode_in(Span target);

typedef struct DescriptorListing {
    const Collection *collection;
    DIR *directory;       // NULL for a list from memory
    const char *recalled; // the rest of that
    Buffer kept;          // so far: each number and target, with a NUL after either
    bool is_worth_keeping;
    Descriptor current;
} DescriptorListing;

// From a `position` that an earlier listing gave, or 0. On failure errno says why.
bool descriptor_listing_open(DescriptorListing *listing, const Collection *collection,
                             const Row *process, long position);
// NULL at the end.
Descriptor *descriptor_listing_next(DescriptorListing *listing);
// Where to go on later. 0 for a list from memory, which is not worth a pause.
long descriptor_listing_position(const DescriptorListing *listing);
void descriptor_listing_close(DescriptorListing *listing);

static inline bool descriptor_listing_is_recalled(const DescriptorListing *listing)
{
    return listing->directory == NULL;
}
