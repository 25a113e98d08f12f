#include "history/codec/packing.h"

#include "base/allocate.h"

#include <sys/param.h>
#include <zstd.h>

enum {
    // A 64 KiB window keeps the memory small. Larger ones gain little on columns.
    WINDOW_LOG = 16,
    // Searching harder takes a tenth off, in three times as long. That is nothing on a machine
    // whose key frame is this small.
    SMALL_KEY_BYTES = 128 << 10,
    // A hostile frame could otherwise claim 128 MiB for it.
    LARGEST_WINDOW_LOG = 23,
    UNPACK_STEP_BYTES = 4 << 10,
};

void packer_free(Packer *packer)
{
    ZSTD_freeCCtx(packer->stream);
    buffer_free(&packer->packed);
}

void unpacker_free(Unpacker *unpacker)
{
    ZSTD_freeDCtx(unpacker->stream);
    buffer_free(&unpacker->unpacked);
}

static void start_stream(Packer *packer, bool searches_hard)
{
    if (packer->stream == NULL) {
        packer->stream = allocation_checked(ZSTD_createCCtx());
    }
    ZSTD_CCtx *stream = packer->stream;
    ZSTD_CCtx_reset(stream, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(stream, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(stream, ZSTD_c_windowLog, WINDOW_LOG);
    if (searches_hard) {
        ZSTD_CCtx_setParameter(stream, ZSTD_c_strategy, ZSTD_lazy2);
        ZSTD_CCtx_setParameter(stream, ZSTD_c_searchLog, 4);
        ZSTD_CCtx_setParameter(stream, ZSTD_c_minMatch, 4);
    }
}

Span pack_payload(Packer *packer, Span content, bool is_key)
{
    if (is_key) {
        start_stream(packer, packer->favors_size && content.length <= SMALL_KEY_BYTES);
    }
    ZSTD_inBuffer in = {content.bytes, content.length};
    packer->packed.length = 0;
    for (size_t unflushed = 1; unflushed != 0;) {
        const size_t room = ZSTD_compressBound(content.length - in.pos) + unflushed;
        ZSTD_outBuffer out = {buffer_reserve(&packer->packed, room), room};
        unflushed = ZSTD_compressStream2(packer->stream, &out, &in, ZSTD_e_flush);
        // Only memory can be lacking.
        allocation_checked(ZSTD_isError(unflushed) ? NULL : out.dst);
        packer->packed.length += out.pos;
    }
    return buffer_span(&packer->packed);
}

// In version 1 each payload is a whole zstd frame, and a row of those is a stream too.
bool unpack_payload(Unpacker *unpacker, Span payload, bool is_key, size_t most_bytes, Span *content)
{
    if (unpacker->stream == NULL) {
        unpacker->stream = allocation_checked(ZSTD_createDCtx());
        ZSTD_DCtx_setParameter(unpacker->stream, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);
    }
    if (is_key) {
        ZSTD_DCtx_reset(unpacker->stream, ZSTD_reset_session_only);
    }
    Buffer *unpacked = &unpacker->unpacked;
    ZSTD_inBuffer in = {payload.bytes, payload.length};
    unpacked->length = 0;
    for (bool is_drained = false; !is_drained;) {
        char *room = buffer_reserve(unpacked, UNPACK_STEP_BYTES);
        ZSTD_outBuffer out = {room, MIN(unpacked->capacity, most_bytes + 1) - unpacked->length};
        const size_t outcome = ZSTD_decompressStream(unpacker->stream, &out, &in);
        unpacked->length += out.pos;
        if (ZSTD_isError(outcome) || unpacked->length > most_bytes) {
            return false;
        }
        is_drained = in.pos == in.size && (out.pos < out.size || outcome == 0);
    }
    *content = buffer_span(unpacked);
    return true;
}
