// Data that the static build carries compressed, to keep its file small.
#pragma once

#include <stddef.h>

typedef struct Packed {
    const unsigned char *frame; // of zstd
    size_t frame_bytes;
    void *content; // once it has been asked for
} Packed;

// The content, which stays until the program ends. For any thread.
void *packed_content(Packed *packed, size_t *bytes);
