// Where each frame of a flame graph lies, for the SVG and for the terminal.
#pragma once

#include "base/buffer.h"
#include "model/table.h"
#include "tables/probes/stacks.h"

typedef struct FlameFrame {
    const Row *row; // of the frame table
    size_t depth;
    size_t parent; // an index; the root is its own parent
    size_t past;   // the index after its last descendant
    double start;  // both as fractions of the whole
    double share;
} FlameFrame;

typedef ARRAY_OF(FlameFrame) FlameFrames;

// Replaces the frames with those of the table, in its order, less those under `least_share`.
void flame_place(FlameFrames *frames, const Table *table, double least_share);

// A number that follows from the frame's name, to tell neighbours apart by colour.
unsigned flame_shade(const Row *row);
// "libc.so.6, total 12.5%, self 3.1%, 375 samples"
void flame_append_details(Buffer *out, const FlameFrame *frame);
