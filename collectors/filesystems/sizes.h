// Asks filesystems for their sizes. One that could hang is asked on a worker thread, and not again
// until it answers.
#pragma once

#include "collectors/filesystems/health.h"
#include "collectors/filesystems/size_work.h"

typedef struct Filesystem {
    Row *row; // a copy of it is published
    Health health;
    const SizeWork *question;   // while it is waited for
    int64_t asked_milliseconds; // 0 before the first time
    bool is_fuse;
    bool is_remote;
    bool is_prompt;    // and so is every filesystem on the way to it
    bool is_slow;      // its last answer came late, so it is not waited for
    bool is_forbidden; // a directory above it is closed to this user
    bool has_no_size;
} Filesystem;

// `filesystems` are under the keys of their rows. Returns how many it was unable to ask.
size_t ask_for_sizes(const KeyMap *filesystems, Workers *workers, int64_t now_milliseconds);
