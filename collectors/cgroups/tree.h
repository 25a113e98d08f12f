// The cgroups of all hierarchies as one tree of paths, kept up to date through inotify.
#pragma once

#include "collectors/cgroups/io.h"
#include "collectors/reading/mounts.h"

typedef enum Controller {
    CONTROLLER_UNIFIED, // the v2 hierarchy, whatever it controls
    CONTROLLER_CPU,
    CONTROLLER_CPUACCT,
    CONTROLLER_CPUSET,
    CONTROLLER_MEMORY,
    CONTROLLER_BLKIO,
    CONTROLLER_PIDS,
    CONTROLLER_COUNT
} Controller;

// With more children than this, it pays to treat them as a whole.
enum { CGROUP_CROWD = 32 };

// As v1 calls them. NULL for the v2 hierarchy.
extern const char *const controller_names[CONTROLLER_COUNT];

// How many files.c knows.
extern const size_t cgroup_file_count;

// A cgroup's directory in one hierarchy.
typedef struct CgroupPlace {
    ino_t inode;
    int watch; // 0 for none
    bool exists;
    bool is_seen; // by the scan that is under way
} CgroupPlace;

// What files.c remembers of a file that it has read again, or that the children go by.
typedef struct CgroupFileState {
    int descriptor;       // 0 where none is kept
    uint32_t witness;     // as it was at the last read; 0 for none
    uint32_t text_hash;   // of a parent's
    uint32_t hashed_read; // the last read at which that hash was found to hold
} CgroupFileState;

typedef struct Cgroup {
    char *path;
    Key key;
    struct Cgroup *parent;
    ARRAY_OF(struct Cgroup *) children;
    size_t index_in_parent;
    // Controllers that are mounted together share the place of the first of them.
    CgroupPlace places[CONTROLLER_COUNT];

    const Row *row;  // as last published; NULL makes the next one start blank
    bool is_touched; // new, or written to: its limits may have changed
    bool is_warm;    // it moved at its last read
    // The uptime until which a process that was moved into it, or below, may be thought elsewhere.
    int64_t has_newcomers_until_nanoseconds;

    // For files.c.
    Controller clock;       // whence its CPU time comes, if that is known
    CgroupIo *io;           // NULL until there is something to remember
    CgroupFileState *files; // the same
    uint64_t missing_files; // a bit for each
    bool has_open_files;

    // For cgroups.c.
    int64_t own_microseconds; // the most CPU time seen that its children do not account for
    uint64_t moved_at_read;

    // For runners.c.
    uint64_t ran_at_read;        // the last read before which a process in or below it had run
    int64_t runner_microseconds; // what those directly in it had used then
} Cgroup;

typedef struct Hierarchy {
    char *directory; // relative to the root of the files; NULL if it is not mounted
    char *top_path;  // the cgroup that is mounted there
    Controller place;
    // A cgroup with many children, whose directory is open for this read to shorten their paths.
    const Cgroup *open_parent;
    int parent_descriptor;
} Hierarchy;

// It starts zeroed.
typedef struct CgroupTree {
    Hierarchy hierarchies[CONTROLLER_COUNT];
    Cgroup *root;
    KeyMap by_path;
    KeyMap by_watch;
    KeyMap earlier_io;     // by path: what they have counted outlasts a fresh start
    ARRAY_OF(Key) removed; // the caller empties it
    MountCursor mounts;
    CgroupDevices devices;
    int events;               // inotify; 0 for none
    bool counts_no_io;        // for files.c
    bool misses_events;       // a watch was refused, so only scans find changes
    bool has_forbidden_watch; // on a cgroup that scans cannot look into either
    int64_t next_scan_nanoseconds;
    size_t unreadable_count;
} CgroupTree;

void cgroup_tree_free(CgroupTree *tree);
// Returns whether anything was made, removed or written to.
bool cgroup_tree_refresh(CgroupTree *tree, Collection *collection);

// NULL if there is none.
Cgroup *cgroup_tree_find(const CgroupTree *tree, Span path);
bool cgroup_exists(const Cgroup *cgroup);
bool cgroup_has(const CgroupTree *tree, const Cgroup *cgroup, Controller controller);
// Opens one of its files, or with "" its directory. Returns a descriptor, or -1.
int cgroup_open(CgroupTree *tree, KernelFiles *files, const Cgroup *cgroup, Controller controller,
                const char *name);
void cgroup_close_files(Cgroup *cgroup);
// At the end of each read.
void cgroup_tree_close_parents(CgroupTree *tree);
