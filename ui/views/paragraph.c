#include "ui/views/paragraph.h"

#include "base/safe_text.h"
#include "model/format.h"

void paragraph_append(Buffer *out, const char *text, size_t indent, size_t width)
{
    size_t column = indent;
    Span rest = span_of(text);
    for (Span word; span_take_word(&rest, &word);) {
        if (column > indent && column + 1 + safe_text_columns(word) > width) {
            buffer_append_byte(out, '\n');
            buffer_append_repeated(out, ' ', indent);
            column = indent;
        } else if (column > indent) {
            buffer_append_byte(out, ' ');
            column++;
        }
        column += safe_text_append(out, word, SIZE_MAX);
    }
    buffer_append_byte(out, '\n');
}

void end_line(Buffer *out)
{
    while (out->bytes[out->length - 1] == ' ') {
        out->length--;
    }
    buffer_append_byte(out, '\n');
}

void append_counted(Buffer *out, double count, const char *noun)
{
    buffer_printf(out, "%s %s%s", format_quantity(UNIT_COUNT, count).text, noun,
                  count == 1 ? "" : "s");
}
