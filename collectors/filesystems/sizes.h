// Asks filesystems for their sizes. One that could hang is asked on a worker thread, and not again
// until it answers.
#pragma once

#include "collectors/filesystems/health.h"
#include "collectors/filesystems/size_work.h"

typedef struct Filesystem {
    Row *row;             // shared with snapshots: write through row_edit
    const Row *published; // the one in the previous snapshot; NULL if that lacked it
    Health health;
    const SizeWork *question;   // while it is waited for
    int64_t asked_milliseconds; // 0 before the first time
    bool is_fuse;
    bool is_in_memory; // what it holds counts as shared memory
    bool has_moved;    // lately, so it does not rest
    bool is_remote;
    bool is_prompt;    // and so is every filesystem on the way to it
    bool is_slow;      // its last answer came late, so it is not waited for
    bool is_forbidden; // a directory above it is closed to this user
    bool has_no_size;
} Filesystem;

// It starts zeroed but for the workers.
typedef struct SizeAsker {
    Workers *workers;
    uint64_t round;
    uint64_t shared_kib; // the machine's, at the last round
} SizeAsker;

// `filesystems` are under their {device}. Returns how many it was unable to ask.
size_t ask_for_sizes(SizeAsker *asker, const KeyMap *filesystems, const Collection *collection);
