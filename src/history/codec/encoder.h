// Snapshots in, frames out.
#pragma once

#include "history/codec/frame.h"
#include "model/snapshot.h"

typedef struct Encoder Encoder;

typedef struct EncoderSettings {
    bool omits_arguments; // every column named "command" is cut to its first word
    bool favors_size;     // for frames that are kept for weeks; see packing.h
} EncoderSettings;

Encoder *encoder_new(EncoderSettings settings);
void encoder_free(Encoder *encoder);

// The frames of the next snapshot: a delta, or a group header and a key frame. They are valid until
// the next call.
Span encoder_encode(Encoder *encoder, const Snapshot *whole);

// Says that the next frames go to another file, so they have to start a group.
void encoder_start_file(Encoder *encoder, const GroupHeader *last_group);

// Whether the wall clock went otherwise than real time between two moments.
bool clock_was_set(const Moment *before, const Moment *now);
