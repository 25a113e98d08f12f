#include "ui/views/paragraph.h"

#include "base/safe_text.h"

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
