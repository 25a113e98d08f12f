// A view of bytes that somebody else owns, and the scanning of kernel text.
// The span_take_ functions consume from the front of their span.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Span {
    const char *bytes;
    size_t length;
} Span;

static inline Span span_of(const char *string)
{
    return (Span){string, strlen(string)};
}

static inline bool span_starts_with(Span span, const char *prefix)
{
    const size_t length = strlen(prefix);
    return span.length >= length && (length == 0 || memcmp(span.bytes, prefix, length) == 0);
}

static inline bool span_equals(Span span, const char *string)
{
    return span.length == strlen(string) && span_starts_with(span, string);
}

bool span_ends_with(Span span, const char *suffix);
bool span_holds(Span span, const char *part);
Span span_trim(Span span);
// Copies it with a NUL. False, and empty, where it is empty or does not fit.
bool span_copy(Span span, char *text, size_t capacity);
// What stands between the first `opening` and the next `closing`, or the end if that is "". Empty
// if either is missing.
Span span_between(const char *text, const char *opening, const char *closing);
// Whether `item` is one of the pieces between separators.
bool span_lists(Span list, char separator, const char *item);

// A hash that never changes between releases, because recordings hold it in row keys.
uint64_t span_hash(Span span);

// Takes what stands before `separator` (or all), and drops the separator. False when empty.
bool span_take_until(Span *rest, char separator, Span *piece);
bool span_take_line(Span *rest, Span *line);
bool span_take_prefix(Span *rest, const char *prefix);

// These skip white space first. A number that is absent or too large consumes nothing.
bool span_take_word(Span *rest, Span *word);
bool span_take_unsigned(Span *rest, uint64_t *number);
bool span_take_signed(Span *rest, int64_t *number);
bool span_take_hex(Span *rest, uint64_t *number);
// "12.34" as 1234.
bool span_take_hundredths(Span *rest, uint64_t *hundredths);
// Returns how many numbers it found, up to `capacity`.
size_t span_take_numbers(Span *rest, uint64_t numbers[], size_t capacity);

// The rest of the first line that starts with `prefix`.
bool span_find_line(Span text, const char *prefix, Span *rest_of_line);
// The number that follows `prefix` at the start of a line.
bool span_find_number(Span text, const char *prefix, uint64_t *number);
