// Which filesystem each blocked thread waits for. A worker finds out, since that can hang.
#pragma once

#include "collectors/collector.h"

#include <sys/types.h>

typedef struct BlockedThread {
    WatchedTask task;
    uint64_t run_time;
    bool is_stuck;  // it has not run since the last snapshot
    bool is_in_nfs; // by its place in the kernel
    bool is_read;
    // The rest is known once it is read.
    bool is_certain; // it holds a descriptor of that device, and waits for its I/O
    dev_t device;    // 0 for unknown
} BlockedThread;

typedef ARRAY_OF(BlockedThread) BlockedThreads;

typedef struct WaiterSearch WaiterSearch;

WaiterSearch *waiter_search_new(void);
void waiter_search_free(WaiterSearch *search);
// The threads of the draft that are in state D, until the next call.
const BlockedThreads *waiter_search_run(WaiterSearch *search, Collection *collection);
