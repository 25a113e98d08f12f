// The recent past as frames in memory, under a byte budget. One thread appends while others read.
#pragma once

#include "history/store.h"
#include "model/snapshot.h"

enum { RING_DEFAULT_BYTES = 1536 << 10 };

typedef struct Ring Ring;

// Whole groups are given up, oldest first. The newest two stay whatever their size, so even the
// largest machine has some past.
Ring *ring_new(size_t budget_bytes);
// Both take NULL.
Ring *ring_retain(Ring *ring);
void ring_release(Ring *ring);

void ring_append(Ring *ring, const Snapshot *snapshot);
// For frames that were encoded elsewhere.
void ring_append_frames(Ring *ring, Span frames);

// A copy of all that it holds, which is a recording.
void ring_copy(Ring *ring, Buffer *out);
// A view for reading, which keeps the ring alive.
Store *ring_store(Ring *ring);
