// Frames in, snapshots out. Nothing in a frame is trusted.
#pragma once

#include "history/codec/frame.h"
#include "model/snapshot.h"
#include "tables/catalog.h"

typedef struct Decoder Decoder;

// The skipped tables are left out of its snapshots, at little cost.
Decoder *decoder_new(TableSet skipped);
void decoder_free(Decoder *decoder);

// The snapshot in a key frame or a delta, which lives until the next one is returned. NULL if the
// frame is malformed, or is a delta whose base was not the last to be decoded.
//
// A key frame that does not follow on from the last snapshot becomes a baseline, so that no rate
// spans what is missing.
const Snapshot *decoder_decode(Decoder *decoder, const Frame *frame);

// Drops the last snapshot, before a jump to another place. The next one will share the rows that
// it has in common with `similar`, which may be NULL. It takes over the caller's reference to that.
void decoder_forget(Decoder *decoder, const Snapshot *similar);
