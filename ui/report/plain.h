// Numbers, times and text as programs read them, whatever the locale.
#pragma once

#include "base/buffer.h"
#include "schema/schema.h"

enum { PLAIN_NUMBER_BYTES = 32 };

// Writes a finite number at `out`, which has room for PLAIN_NUMBER_BYTES, and returns its end.
// Whole numbers are exact; others keep at least three decimals and six significant digits.
char *plain_number(char *out, double number);
// The same, or true or false, as the unit has it.
void plain_append_value(Buffer *out, Unit unit, double number);

// RFC 3339 in UTC, to the millisecond.
void plain_append_time(Buffer *out, int64_t wall_nanoseconds);

enum { REPLACEMENT_CHARACTER = 0xfffd };

// Moves the leading printable ASCII to `out`, up to a quote or backslash.
void plain_copy_ordinary(Buffer *out, Span *rest);
// Takes one UTF-8 character from a span that is not empty. An invalid byte is taken alone, and
// gives REPLACEMENT_CHARACTER.
uint32_t plain_take_character(Span *rest);
// Whether a terminal would act on it: the C0 and C1 controls, and direction overrides.
bool plain_is_control(uint32_t character);

// For a text node of HTML or SVG, and not for an attribute.
void plain_append_markup(Buffer *out, const char *text);
