#include "base/stat_line.h"

static const char *name_end(Span line)
{
    return line.length > 0 ? memrchr(line.bytes, ')', line.length) : nullptr;
}

Span stat_line_name(Span line)
{
    span_take_until(&line, '(', &(Span){});
    const char *end = name_end(line);
    return end != nullptr ? (Span){line.bytes, (size_t)(end - line.bytes)} : span_of("");
}

static bool find_field(Span line, StatLineField field, Span *word)
{
    const char *end = name_end(line);
    if (end == nullptr) {
        return false;
    }
    Span rest = {end + 1, line.length - (size_t)(end + 1 - line.bytes)};
    for (unsigned place = STAT_LINE_STATE; place <= field; place++) {
        if (!span_take_word(&rest, word)) {
            return false;
        }
    }
    return true;
}

char stat_line_state(Span line)
{
    Span word;
    return find_field(line, STAT_LINE_STATE, &word) ? word.bytes[0] : '\0';
}

bool stat_line_number(Span line, StatLineField field, uint64_t *number)
{
    Span word;
    return find_field(line, field, &word) && span_take_unsigned(&word, number);
}
