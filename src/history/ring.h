// The recent past as frames in memory. One thread appends while others read.
#pragma once

#include "history/store.h"
#include "model/snapshot.h"

typedef struct RingLimits {
    size_t most_bytes;
    // Optional: it gives up what is older, but not its last `least_bytes`.
    double enough_seconds;
    size_t least_bytes;
} RingLimits;

typedef struct Ring Ring;

// Whole groups are given up, oldest first. The newest two stay whatever their size, so even the
// largest machine has some past.
Ring *ring_new(RingLimits limits);
// Both take NULL.
Ring *ring_retain(Ring *ring);
void ring_release(Ring *ring);

void ring_append(Ring *ring, const Snapshot *snapshot);
// For frames that were encoded elsewhere.
void ring_append_frames(Ring *ring, Span frames);

// Appends the group at `offset`, or the oldest if that is gone, and moves on. Returns whether there
// is a later one. From an offset of 0, the copies make a recording.
bool ring_copy_group(Ring *ring, uint64_t *offset, Buffer *out);
// A view for reading, which keeps the ring alive.
Store *ring_store(Ring *ring);
