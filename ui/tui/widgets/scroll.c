#include "ui/tui/widgets/scroll.h"

#include <stdlib.h>
#include <sys/param.h>

void scroll_fit(Scroll *scroll, int count, int page)
{
    scroll->count = count;
    scroll->page = page;
    scroll->top = MAX(0, MIN(scroll->top, count - page));
    scroll->cursor = MAX(0, MIN(scroll->cursor, count - 1));
}

void scroll_to(Scroll *scroll, int line)
{
    if (scroll->has_cursor) {
        scroll->cursor = MAX(0, MIN(line, scroll->count - 1));
        scroll->top = MIN(scroll->cursor, MAX(scroll->top, scroll->cursor - scroll->page + 1));
        scroll->is_marked = true;
        scroll->has_moved = true;
    } else {
        scroll->top = line;
    }
    scroll_fit(scroll, scroll->count, scroll->page);
}

void scroll_by(Scroll *scroll, int lines)
{
    if (!scroll->has_cursor) {
        scroll_to(scroll, scroll->top + lines);
        return;
    }
    const bool is_step = abs(lines) == 1;
    scroll->top += is_step ? 0 : lines;
    scroll_to(scroll, scroll->cursor + (is_step && !scroll->is_marked ? 0 : lines));
}

void scroll_reveal(Scroll *scroll, int line)
{
    if (line < scroll->top || line >= scroll->top + scroll->page) {
        scroll->top = line - scroll->page / 2;
    }
    scroll_to(scroll, line);
}
