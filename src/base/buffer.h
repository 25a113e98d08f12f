// Growing bytes. A buffer starts zeroed.
#pragma once

#include "base/allocate.h"
#include "base/span.h"

typedef struct Buffer {
    char *bytes;
    size_t length;
    size_t capacity;
} Buffer;

void buffer_free(Buffer *buffer);

// Makes room for `count` more bytes and a NUL, and returns where they go; the length stays.
static inline char *buffer_reserve(Buffer *buffer, size_t count)
{
    buffer->bytes = array_grow(buffer->bytes, &buffer->capacity, buffer->length + count + 1, 1);
    return buffer->bytes + buffer->length;
}

static inline void buffer_append(Buffer *buffer, const void *bytes, size_t count)
{
    if (count > 0) {
        memcpy(buffer_reserve(buffer, count), bytes, count);
        buffer->length += count;
    }
}

static inline void buffer_append_byte(Buffer *buffer, char byte)
{
    buffer_append(buffer, &byte, 1);
}

static inline void buffer_append_string(Buffer *buffer, const char *string)
{
    buffer_append(buffer, string, strlen(string));
}

void buffer_append_repeated(Buffer *buffer, char byte, size_t count);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Views of the content, valid until the buffer changes.
const char *buffer_string(Buffer *buffer);
Span buffer_span(Buffer *buffer);

// Writes every byte, through interruptions and short writes. On failure errno says why.
bool span_write(Span span, int descriptor);
bool buffer_write(const Buffer *buffer, int descriptor);
