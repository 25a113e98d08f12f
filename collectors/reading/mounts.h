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
    const char *options;        // the filesystem's, with commas between them
    bool is_made_read_only;     // this mount, whatever its filesystem is
    bool is_hidden;             // another mount covers it
    const struct Mount *parent; // NULL where it is not listed
} Mount;

// It starts zeroed.
struct Mounts {
    ARRAY_OF(Mount) list;
    ARRAY_OF(char *) texts; // which the mounts point into
    KeyMap by_point;        // those that are not hidden, by {its hash}
    uint64_t generation;    // while it stands, the list only grows

    bool is_watching;
    int descriptor;
    size_t read_bytes;
    int64_t whole_due_nanoseconds; // the uptime at which to read it whole; 0 if it just was
};

// How far somebody has followed a list. It starts zeroed.
typedef struct MountCursor {
    uint64_t generation;
    size_t count;
} MountCursor;

void mounts_free(Mounts *mounts);

// usetop's own, which the collectors share. Pointers into it are good until the next call. If it
// cannot be read it is empty, and the collection says why.
const Mounts *collection_mounts(Collection *collection);
// The same for a collector that can do without, and so says nothing.
const Mounts *collection_mounts_if_any(const Collection *collection);
// Whether the list has changed since the last call. Those before `*first_new` have not.
bool mounts_take_news(const Mounts *mounts, MountCursor *cursor, size_t *first_new);
// Makes the next collector that asks read the list.
void mounts_forget(Mounts *mounts);
// Fills an empty list with the mounts that a process sees, if they can be read.
void mounts_read_of_process(Mounts *mounts, KernelFiles *files, int pid);

// The mount that a path lies in, or NULL. The list tells, where a stat() could hang.
const Mount *mount_that_holds(const Mounts *mounts, Span path);

// What follows `folder` in `path`, or NULL if it does not lie there.
const char *path_below(const char *path, Span folder);
// The reverse. `rest` may point into the buffer, whose text it replaces.
void path_join(Buffer *path, const char *folder, const char *rest);

bool mount_has_option(const Mount *mount, const char *option);
bool mount_is_read_only(const Mount *mount);
// Whether a server or a FUSE daemon answers for it, which may never happen.
bool mount_is_remote(const Mount *mount);

bool is_nfs_type(const char *type);
// From an NFS mount's source, "server:/export" or "[address]:/export".
Span nfs_server_of(const Mount *mount, Span *export);

// Cuts the next word out of a line of mountinfo or /proc/swaps, and undoes its escapes in place.
const char *take_mount_word(char **line);
