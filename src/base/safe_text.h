// Outside text (names, commands, kernel messages) made harmless for a terminal.
// Decoding and widths follow LC_CTYPE, the only part of the locale that usetop adopts.
#pragma once

#include "base/buffer.h"

#include <wchar.h>

typedef struct Glyph {
    wchar_t character;
    int columns; // 0 for a combining mark
} Glyph;

// Takes one character. Controls, direction overrides, invalid bytes and what the locale cannot
// show become '?'.
bool safe_text_take(Span *rest, Glyph *glyph);

// Whether a character turns the direction of the text that follows it.
bool changes_direction(wchar_t character);

size_t safe_text_columns(Span text);

// Appends as much as fits in `max_columns`, and returns the columns that it took.
size_t safe_text_append(Buffer *out, Span text, size_t max_columns);
