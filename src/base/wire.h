// Numbers and texts in few bytes, as in recordings: see docs/contributing/recording-format.md.
#pragma once

#include "base/buffer.h"

enum { MAX_VARINT_BYTES = 10 };

// Folds the sign into the lowest bit, so that a small change is a small number either way.
static inline uint64_t zigzag(uint64_t change)
{
    return change << 1 ^ (0 - (change >> 63));
}

static inline uint64_t unzigzag(uint64_t folded)
{
    return folded >> 1 ^ (0 - (folded & 1));
}

// Needs room for MAX_VARINT_BYTES, and returns where it ends.
static inline char *varint_put(char *next, uint64_t number)
{
    for (; number >= 0x80; number >>= 7) {
        *next++ = (char)(number | 0x80);
    }
    *next++ = (char)number;
    return next;
}

static inline void wire_put(Buffer *out, uint64_t number)
{
    const char *end = varint_put(buffer_reserve(out, MAX_VARINT_BYTES), number);
    out->length = (size_t)(end - out->bytes);
}

static inline void wire_put_change(Buffer *out, uint64_t from, uint64_t to)
{
    wire_put(out, zigzag(to - from));
}

static inline void wire_put_text(Buffer *out, Span text)
{
    wire_put(out, text.length);
    buffer_append(out, text.bytes, text.length);
}

// Bytes that cannot be trusted. After a fault everything reads as 0, so one check at the end does.
typedef struct Wire {
    Span rest;
    bool is_broken;
} Wire;

static inline uint64_t wire_break(Wire *wire)
{
    wire->rest.length = 0;
    wire->is_broken = true;
    return 0;
}

static inline uint64_t wire_take(Wire *wire)
{
    if (wire->rest.length > 0 && (uint8_t)*wire->rest.bytes < 0x80) {
        wire->rest.length--;
        return (uint8_t)*wire->rest.bytes++;
    }
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && wire->rest.length > 0; shift += 7) {
        const uint8_t byte = (uint8_t)*wire->rest.bytes++;
        wire->rest.length--;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return number;
        }
    }
    return wire_break(wire);
}

static inline uint64_t wire_take_at_most(Wire *wire, uint64_t limit)
{
    const uint64_t number = wire_take(wire);
    return number <= limit ? number : wire_break(wire);
}

// The length of a list whose items take at least a byte each.
static inline size_t wire_take_count(Wire *wire)
{
    const uint64_t count = wire_take(wire);
    return (size_t)(count <= wire->rest.length ? count : wire_break(wire));
}

static inline uint64_t wire_take_change(Wire *wire, uint64_t from)
{
    return from + unzigzag(wire_take(wire));
}

static inline Span wire_take_bytes(Wire *wire, size_t count)
{
    const Span taken = {wire->rest.bytes,
                        count <= wire->rest.length ? count : (size_t)wire_break(wire)};
    wire->rest.bytes += taken.length;
    wire->rest.length -= taken.length;
    return taken;
}

static inline Span wire_take_text(Wire *wire)
{
    return wire_take_bytes(wire, wire_take_count(wire));
}
