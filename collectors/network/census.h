// The network namespaces other than usetop's own: those of processes, and those in /run/netns.
// Nothing here holds one open.
#pragma once

#include "collectors/network/links.h"

typedef struct OtherNetwork {
    NetworkId id;
    uint64_t inode;        // 0 where it is hidden
    uint64_t folder_inode; // of its /proc/net/dev, which anybody may see; 0 if there was no need
    size_t resident_count;
    Key oldest; // of those processes
    char *file; // in /run/netns; may be NULL

    // The census sets these, and the collector takes them back.
    bool is_stirred;   // one of its processes ran, or a link to it had traffic
    bool needs_naming; // what its name comes from may have changed

    // The collector's.
    Row *row;
    LinkRows links;
    int64_t read_nanoseconds; // 0 before the first reading
    uint64_t links_hash;      // of its /proc/net/dev
    bool was_stirred;         // since the last reading
    bool is_changing;         // at the last reading
    bool has_unseen_links;    // traffic can reach it past the links of usetop's namespace
    bool is_closed;           // it cannot be entered
} OtherNetwork;

// It starts zeroed.
typedef struct NetworkCensus {
    ARRAY_OF(OtherNetwork *) networks;
    KeyMap residents;       // the OtherNetwork of each process that has one, by its key
    const Table *processes; // at the last update
    const Table *reviewed;  // the same at the last review
    uint64_t own_inode;
    uint64_t own_folder_inode;
    NetworkId last_id;
    bool has_begun;
    int64_t review_due_nanoseconds;
    int64_t files_due_nanoseconds;
} NetworkCensus;

// Follows the processes of the draft.
void census_update(NetworkCensus *census, const Collection *collection);
// Forgets those that have neither a process nor a file.
void census_drop_deserted(NetworkCensus *census);
// Forgets every namespace.
void census_clear(NetworkCensus *census);
