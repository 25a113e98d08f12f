#include "base/safe_text.h"

bool changes_direction(wchar_t character)
{
    return character == 0x061c || character == 0x200e || character == 0x200f ||
           (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

// Returns how many bytes the glyph stands for.
static size_t decode(Span text, Glyph *glyph)
{
    const unsigned char first = (unsigned char)text.bytes[0];
    *glyph = (Glyph){first >= ' ' && first <= '~' ? (wchar_t)first : L'?', 1};
    if (first < 0x80) {
        return 1;
    }
    mbstate_t state = {};
    wchar_t character = 0;
    const size_t length = mbrtowc(&character, text.bytes, text.length, &state);
    // In the C locale, musl gives each byte a surrogate, where glibc refuses it.
    if (length == 0 || length > text.length || (character >= 0xd800 && character <= 0xdfff)) {
        return 1;
    }
    const int columns = wcwidth(character);
    if (columns >= 0 && !changes_direction(character)) {
        *glyph = (Glyph){character, columns};
    }
    return length;
}

bool safe_text_take(Span *rest, Glyph *glyph)
{
    if (rest->length == 0) {
        return false;
    }
    const size_t length = decode(*rest, glyph);
    *rest = (Span){rest->bytes + length, rest->length - length};
    return true;
}

size_t safe_text_columns(Span text)
{
    size_t columns = 0;
    for (Glyph glyph; safe_text_take(&text, &glyph);) {
        columns += (size_t)glyph.columns;
    }
    return columns;
}

size_t safe_text_append(Buffer *out, Span text, size_t max_columns)
{
    size_t columns = 0;
    const char *start = text.bytes;
    for (Glyph glyph; safe_text_take(&text, &glyph); start = text.bytes) {
        if (columns + (size_t)glyph.columns > max_columns) {
            break;
        }
        columns += (size_t)glyph.columns;
        if (glyph.character == L'?') {
            buffer_append_byte(out, '?');
        } else {
            buffer_append(out, start, (size_t)(text.bytes - start));
        }
    }
    return columns;
}
