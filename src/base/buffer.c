#include "base/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void buffer_free(Buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (Buffer){};
}

void buffer_append_repeated(Buffer *buffer, char byte, size_t count)
{
    memset(buffer_reserve(buffer, count), byte, count);
    buffer->length += count;
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    size_t room = 128;
    for (;;) {
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(buffer_reserve(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        if (length < 0) {
            return;
        }
        if ((size_t)length <= room) {
            buffer->length += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

const char *buffer_string(Buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->bytes;
}

Span buffer_span(Buffer *buffer)
{
    return (Span){buffer_string(buffer), buffer->length};
}

bool span_write(Span span, int descriptor)
{
    for (size_t done = 0; done < span.length;) {
        const ssize_t count = write(descriptor, span.bytes + done, span.length - done);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool buffer_write(const Buffer *buffer, int descriptor)
{
    return span_write((Span){buffer->bytes, buffer->length}, descriptor);
}
