#include "ui/tui/widgets/hint.h"

#include "base/span.h"

void put_hint(Area *line, const char *hint)
{
    bool is_key = true;
    for (Span rest = span_of(hint), word; span_take_until(&rest, ' ', &word);) {
        put_format(line, is_key ? STYLE_ACCENT : STYLE_FAINT, "%.*s", (int)word.length, word.bytes);
        take_left(line, 1);
        is_key = word.length == 0;
    }
}

void put_hint_right(Area *line, const char *hint)
{
    const int columns = text_columns(hint);
    if (columns <= line->width) {
        Area corner = take_right(line, columns);
        put_hint(&corner, hint);
        take_right(line, 2);
    }
}
