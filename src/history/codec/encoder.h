// Snapshots in, frames out.
#pragma once

#include "history/codec/frame.h"
#include "model/snapshot.h"

typedef struct Encoder Encoder;

// With `omits_arguments`, every column named "command" is cut to its first word.
Encoder *encoder_new(bool omits_arguments);
void encoder_free(Encoder *encoder);

// The frames of the next snapshot: a delta, or a group header and a key frame. They are valid until
// the next call.
Span encoder_encode(Encoder *encoder, const Snapshot *whole);

// Says that the next frames go to another file, so they have to start a group.
void encoder_start_file(Encoder *encoder, const GroupHeader *last_group);

// Whether the wall clock went otherwise than real time between two moments.
bool clock_was_set(const Moment *before, const Moment *now);
