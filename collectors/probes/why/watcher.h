// The threads that have been looked at, with what each was last seen to wait for.
#pragma once

#include "collectors/probes/symbols/symbolizer.h"
#include "collectors/waiting/wait.h"

// What it takes to believe that a wait is for a lock, and not for work.
typedef enum Doubt {
    DOUBT_UNTIL_WOKEN = 1 << 0,
    DOUBT_UNTIL_SHARED = 1 << 1, // with another thread
} Doubt;

typedef struct WatchedThread {
    ThreadState state;
    Wait wait;
    Wait last_poll; // the latest that was read from a set of sockets as they were then
    uint64_t last_poll_argument;
    unsigned doubts; // bits of Doubt
    bool has_woken;  // since it was first seen
    int64_t seen_nanoseconds;
    int64_t read_nanoseconds;  // when its wait was worked out
    int64_t moved_nanoseconds; // when it was last found to have run
    CpuAccount first_account;
} WatchedThread;

typedef struct Watcher {
    KernelFiles *files;
    WaitReader *reader;
    Symbolizer *symbolizer;
    KeyMap threads;
    KeyMap futex_uses; // by process and place in its stack
    size_t swept_count;
} Watcher;

// False without /proc.
bool watcher_init(Watcher *watcher);
void watcher_free(Watcher *watcher);

// Both give NULL once the thread is gone. The result lasts until the next sweep.
const WatchedThread *watcher_look(Watcher *watcher, WatchedTask task);
const WatchedThread *watcher_look_for_holders(Watcher *watcher, WatchedTask task);
// Forgets the threads that have not been seen for a while, if there are many new ones.
void watcher_sweep(Watcher *watcher);

// Whether some threads that were seen in one wait merely waited for work.
static inline bool doubts_remain(unsigned doubts, bool has_woken, size_t threads)
{
    return ((doubts & DOUBT_UNTIL_WOKEN) != 0 && !has_woken) ||
           ((doubts & DOUBT_UNTIL_SHARED) != 0 && threads < 2);
}

// The same for waits of one kind and object.
static inline Key wait_key(const Wait *wait)
{
    return (Key){wait->kind, span_hash(span_of(wait->object))};
}
