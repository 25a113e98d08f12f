// Where a report goes. Writers append to the buffer; after a failure, the rest is dropped.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum { OUTPUT_CHUNK_BYTES = 60 << 10 };

typedef struct Output {
    Buffer buffer;
    int descriptor;
    const char *path; // NULL for a standard stream
    int error_number; // of the first write that failed
} Output;

static inline bool is_standard_stream(const char *path)
{
    return path == NULL || strcmp(path, "-") == 0;
}

// A new file is its owner's alone, since command lines hold secrets. A recording is refused.
bool output_open(Output *output, const char *path, Error *error);
// A failure stays in `error_number`, and nothing more is written.
void output_flush(Output *output);
// Flushes. A reader that went away is no error.
bool output_close(Output *output, Error *error);

// Called between rows, so that a long table needs little memory.
static inline void output_flush_if_full(Output *output)
{
    if (output->buffer.length >= OUTPUT_CHUNK_BYTES) {
        output_flush(output);
    }
}

// The terminal's columns, or 0 where the output is none.
size_t output_columns(const Output *output);
