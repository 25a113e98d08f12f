// Reads that can hang (a command line, a mount's size, a user's name) run on worker threads, so
// that the sampler waits for them only as long as it chooses to.
#pragma once

#include <stdint.h>

// The first member of a struct that comes from malloc and holds the work item's input and result.
// `run` may touch nothing else, because it can outlive whoever asked.
typedef struct WorkItem {
    void (*run)(struct WorkItem *work);
    // Frees one that nobody will take, run or not. NULL where it owns nothing.
    void (*discard)(struct WorkItem *work);
    struct WorkItem *next;
    uint64_t round;
} WorkItem;

typedef struct Workers Workers;

Workers *workers_new(void);
// Takes NULL. It does not wait: a work item that still hangs is discarded when it ends.
void workers_free(Workers *workers);

void workers_submit(Workers *workers, WorkItem *work);
// Starts what was submitted since the last call, and waits for that, at most so long.
// A work item that hangs gets a thread to itself, and the others go on.
void workers_wait(Workers *workers, int64_t nanoseconds);
// Starts all that are still queued, each on a thread of its own, and does not wait.
void workers_start_all(Workers *workers);
// A finished work item, which the caller frees, or NULL.
WorkItem *workers_take(Workers *workers);
