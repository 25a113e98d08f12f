#include "base/span.h"

#include <stdckdint.h>

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static Span after(Span span, size_t count)
{
    return count == 0 ? span : (Span){span.bytes + count, span.length - count};
}

static Span after_spaces(Span span)
{
    size_t count = 0;
    while (count < span.length && is_space(span.bytes[count])) {
        count++;
    }
    return after(span, count);
}

bool span_ends_with(Span span, const char *suffix)
{
    const size_t length = strlen(suffix);
    return span.length >= length && span_equals(after(span, span.length - length), suffix);
}

Span span_trim(Span span)
{
    span = after_spaces(span);
    while (span.length > 0 && is_space(span.bytes[span.length - 1])) {
        span.length--;
    }
    return span;
}

uint64_t span_hash(Span span)
{
    uint64_t hash = 0xcbf29ce484222325U; // FNV-1a
    for (size_t index = 0; index < span.length; index++) {
        hash = (hash ^ (unsigned char)span.bytes[index]) * 0x100000001b3U;
    }
    return hash;
}

bool span_take_until(Span *rest, char separator, Span *piece)
{
    if (rest->length == 0) {
        return false;
    }
    const char *end = memchr(rest->bytes, separator, rest->length);
    const Span taken = {rest->bytes, end != NULL ? (size_t)(end - rest->bytes) : rest->length};
    *rest = after(*rest, taken.length + (end != NULL));
    *piece = taken;
    return true;
}

bool span_holds(Span span, const char *part)
{
    return span.length > 0 && memmem(span.bytes, span.length, part, strlen(part)) != NULL;
}

bool span_copy(Span span, char *text, size_t capacity)
{
    const size_t length = span.length < capacity ? span.length : 0;
    if (length > 0) {
        memcpy(text, span.bytes, length);
    }
    text[length] = '\0';
    return length > 0;
}

Span span_between(const char *text, const char *opening, const char *closing)
{
    const char *start = strstr(text, opening);
    if (start == NULL) {
        return span_of("");
    }
    start += strlen(opening);
    const char *end = *closing != '\0' ? strstr(start, closing) : strchr(start, '\0');
    return end != NULL ? (Span){start, (size_t)(end - start)} : span_of("");
}

bool span_lists(Span list, char separator, const char *item)
{
    for (Span piece; span_take_until(&list, separator, &piece);) {
        if (span_equals(piece, item)) {
            return true;
        }
    }
    return false;
}

bool span_take_line(Span *rest, Span *line)
{
    return span_take_until(rest, '\n', line);
}

bool span_take_prefix(Span *rest, const char *prefix)
{
    if (!span_starts_with(*rest, prefix)) {
        return false;
    }
    *rest = after(*rest, strlen(prefix));
    return true;
}

bool span_take_word(Span *rest, Span *word)
{
    const Span text = after_spaces(*rest);
    size_t length = 0;
    while (length < text.length && !is_space(text.bytes[length])) {
        length++;
    }
    *rest = after(text, length);
    *word = (Span){text.bytes, length};
    return length > 0;
}

bool span_take_unsigned(Span *rest, uint64_t *number)
{
    const Span text = after_spaces(*rest);
    uint64_t value = 0;
    size_t length = 0;
    for (; length < text.length && is_digit(text.bytes[length]); length++) {
        if (ckd_mul(&value, value, 10U) ||
            ckd_add(&value, value, (unsigned)(text.bytes[length] - '0'))) {
            return false;
        }
    }
    if (length == 0) {
        return false;
    }
    *rest = after(text, length);
    *number = value;
    return true;
}

bool span_take_signed(Span *rest, int64_t *number)
{
    Span text = after_spaces(*rest);
    const bool negative = span_take_prefix(&text, "-");
    uint64_t magnitude = 0;
    if (!span_take_unsigned(&text, &magnitude) || magnitude > INT64_MAX) {
        return false;
    }
    *rest = text;
    *number = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

static int hex_digit(char byte)
{
    const int lower = byte | 0x20;
    if (is_digit(byte)) {
        return byte - '0';
    }
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool span_take_hex(Span *rest, uint64_t *number)
{
    Span text = after_spaces(*rest);
    span_take_prefix(&text, "0x");
    uint64_t value = 0;
    size_t length = 0;
    for (; length < text.length && hex_digit(text.bytes[length]) >= 0; length++) {
        value = value << 4 | (uint64_t)hex_digit(text.bytes[length]);
    }
    if (length == 0 || length > 16) {
        return false;
    }
    *rest = after(text, length);
    *number = value;
    return true;
}

bool span_take_hundredths(Span *rest, uint64_t *hundredths)
{
    Span text = *rest;
    uint64_t value = 0;
    if (!span_take_unsigned(&text, &value) || value >= UINT64_MAX / 100) {
        return false;
    }
    value *= 100;
    if (span_take_prefix(&text, ".")) {
        for (uint64_t weight = 10; text.length > 0 && is_digit(text.bytes[0]); weight /= 10) {
            value += weight * (uint64_t)(text.bytes[0] - '0');
            text = after(text, 1);
        }
    }
    *rest = text;
    *hundredths = value;
    return true;
}

size_t span_take_numbers(Span *rest, uint64_t numbers[], size_t capacity)
{
    size_t count = 0;
    while (count < capacity && span_take_unsigned(rest, &numbers[count])) {
        count++;
    }
    return count;
}

bool span_find_line(Span text, const char *prefix, Span *rest_of_line)
{
    const size_t length = strlen(prefix);
    for (Span rest = text; rest.length > 0;) {
        const char *found = memmem(rest.bytes, rest.length, prefix, length);
        if (found == NULL) {
            break;
        }
        rest = after(rest, (size_t)(found - rest.bytes));
        const bool begins_line = found == text.bytes || found[-1] == '\n';
        if (span_take_line(&rest, rest_of_line) && begins_line) {
            return span_take_prefix(rest_of_line, prefix);
        }
    }
    return false;
}

bool span_find_number(Span text, const char *prefix, uint64_t *number)
{
    Span rest;
    return span_find_line(text, prefix, &rest) && span_take_unsigned(&rest, number);
}
