// The list of mounts, read again only when the kernel says that it changed.
#pragma once

#include "collectors/collector.h"

#include <sys/types.h>

// Walks up the parents end here, since a list that was read while it changed can have a cycle.
enum { MAX_MOUNT_ANCESTORS = 64 };

typedef struct Mount {
    uint64_t id;
    uint64_t parent_id;
    dev_t device;
    const char *root;  // the directory of the filesystem that is mounted
    const char *point; // absolute
    const char *type;
    const char *source;
    const char *options; // the filesystem's, with commas between them
    bool is_read_only;
    bool is_hidden;             // another mount covers it
    const struct Mount *parent; // NULL where it is not listed
} Mount;

// It starts zeroed.
typedef struct Mounts {
    ARRAY_OF(Mount) list;
    Buffer text;
    bool is_watching;
    int descriptor;
} Mounts;

void mounts_free(Mounts *mounts);

// Returns whether it read the list anew, which ends all pointers into it. If that fails, the list
// is empty and the collection says why.
bool mounts_refresh(Mounts *mounts, Collection *collection);

bool mount_has_option(const Mount *mount, const char *option);

// Cuts the next word out of a line of mountinfo or /proc/swaps, and undoes its escapes in place.
const char *take_mount_word(char **line);
