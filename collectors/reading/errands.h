// Reads that can hang (a command line, a mount's size, a user's name) run on worker threads, so
// that the sampler waits for them only as long as it chooses to.
#pragma once

#include <stdint.h>

// The first member of a struct that comes from malloc and holds the errand's input and result.
// `run` may touch nothing else, because it can outlive whoever asked.
typedef struct Errand {
    void (*run)(struct Errand *errand);
    struct Errand *next;
    uint64_t round;
} Errand;

typedef struct Errands Errands;

Errands *errands_new(void);
// Does not wait: an errand that still hangs is freed when it ends.
void errands_free(Errands *errands);

void errands_submit(Errands *errands, Errand *errand);
// Starts what was submitted since the last call, and waits for that, at most so long.
// An errand that hangs gets a thread to itself, and the others go on.
void errands_wait(Errands *errands, int64_t nanoseconds);
// Starts all that are still queued, each on a thread of its own, and does not wait.
void errands_start_all(Errands *errands);
// A finished errand, which the caller frees, or NULL.
Errand *errands_take(Errands *errands);
