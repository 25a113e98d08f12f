// The payloads of a group are one zstd stream, flushed after each. A quiet machine's deltas are too
// short to compress alone, and much like those before them.
#pragma once

#include "base/buffer.h"

typedef struct ZSTD_CCtx_s ZSTD_CCtx;
typedef struct ZSTD_DCtx_s ZSTD_DCtx;

// Both start zeroed, but for `favors_size`.
typedef struct Packer {
    bool favors_size; // over the CPU, where that is cheap
    ZSTD_CCtx *stream;
    Buffer packed;
} Packer;

typedef struct Unpacker {
    ZSTD_DCtx *stream;
    Buffer unpacked;
} Unpacker;

void packer_free(Packer *packer);
void unpacker_free(Unpacker *unpacker);

// The result of each lasts until its next call. A key frame starts a new stream.
Span pack_payload(Packer *packer, Span content, bool is_key);
// False if the payload is malformed, or holds more than `most_bytes`.
bool unpack_payload(Unpacker *unpacker, Span payload, bool is_key, size_t most_bytes,
                    Span *content);
