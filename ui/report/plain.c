#include "ui/report/plain.h"

#include "base/clock.h"
#include "base/safe_text.h"

#include <math.h>
#include <stdio.h>

// Writes at least `least` digits.
static char *write_digits(char *out, uint64_t number, int least)
{
    int count = 1;
    for (uint64_t bound = 10; count < 19 && (number >= bound || count < least); bound *= 10) {
        count++;
    }
    for (int index = count - 1; index >= 0; index--, number /= 10) {
        out[index] = (char)('0' + number % 10);
    }
    return out + count;
}

static char *write_fraction(char *out, double number)
{
    int decimals = 3;
    uint64_t scale = 1000;
    for (; number * (double)scale < 1e5; scale *= 10) {
        decimals++;
    }
    const uint64_t scaled = (uint64_t)(number * (double)scale + 0.5);
    out = write_digits(out, scaled / scale, 1);
    if (scaled % scale == 0) {
        return out;
    }
    *out++ = '.';
    out = write_digits(out, scaled % scale, decimals);
    while (out[-1] == '0') {
        out--;
    }
    return out;
}

char *plain_number(char *out, double number)
{
    if (number == 0) {
        *out = '0';
        return out + 1;
    }
    const double size = fabs(number);
    if (size < 1e-12 || size >= 9e18) {
        return out + snprintf(out, PLAIN_NUMBER_BYTES, size < 1 ? "%.6g" : "%.17g", number);
    }
    if (number < 0) {
        *out++ = '-';
    }
    const int64_t whole = (int64_t)size;
    return (double)whole == size ? write_digits(out, (uint64_t)whole, 1)
                                 : write_fraction(out, size);
}

void plain_append_value(Buffer *out, Unit unit, double number)
{
    if (unit == UNIT_BOOLEAN) {
        buffer_append_string(out, number != 0 ? "true" : "false");
        return;
    }
    char *start = buffer_reserve(out, PLAIN_NUMBER_BYTES);
    out->length += (size_t)(plain_number(start, number) - start);
}

void plain_append_time(Buffer *out, int64_t wall_nanoseconds)
{
    buffer_append_string(out, rfc3339_time(wall_nanoseconds).text);
}

static bool is_ordinary(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

void plain_copy_ordinary(Buffer *out, Span *rest)
{
    size_t length = 0;
    while (length < rest->length && is_ordinary(rest->bytes[length])) {
        length++;
    }
    buffer_append(out, rest->bytes, length);
    *rest = (Span){rest->bytes + length, rest->length - length};
}

// mbrtowc will not do: it follows the locale, and these formats are UTF-8 in any.
uint32_t plain_take_character(Span *rest)
{
    static const uint32_t lowest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)rest->bytes;
    size_t length = 1;
    uint32_t character = bytes[0];
    if (character >= 0x80) {
        length = 2u + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
        bool is_valid = bytes[0] >= 0xc0 && bytes[0] < 0xf8 && length <= rest->length;
        character &= 0x7fu >> length;
        for (size_t index = 1; is_valid && index < length; index++) {
            is_valid = (bytes[index] & 0xc0) == 0x80;
            character = character << 6 | (bytes[index] & 0x3fu);
        }
        const bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
        if (!is_valid || character < lowest[length] || character > 0x10ffff || is_surrogate) {
            length = 1;
            character = REPLACEMENT_CHARACTER;
        }
    }
    *rest = (Span){rest->bytes + length, rest->length - length};
    return character;
}

bool plain_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           changes_direction((wchar_t)character);
}

void plain_append_markup(Buffer *out, const char *text)
{
    for (Span rest = span_of(text); rest.length > 0;) {
        const char *start = rest.bytes;
        const uint32_t character = plain_take_character(&rest);
        if (character == '<' || character == '>' || character == '&') {
            buffer_printf(out, "&#%u;", character);
        } else if (plain_is_control(character) || (character >= 0xfffd && character <= 0xffff)) {
            buffer_append_byte(out, '?');
        } else {
            buffer_append(out, start, (size_t)(rest.bytes - start));
        }
    }
}
