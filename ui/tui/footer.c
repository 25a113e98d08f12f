#include "ui/tui/footer.h"

void put_hint(Area *line, const char *hint)
{
    bool is_key = true;
    for (Span rest = span_of(hint), word; span_take_until(&rest, ' ', &word);) {
        put_format(line, is_key ? STYLE_ACCENT : STYLE_FAINT, "%.*s", (int)word.length, word.bytes);
        take_left(line, 1);
        is_key = word.length == 0;
    }
}

static int tabs_columns(const Dashboard *dashboard, int gap)
{
    int columns = -gap;
    for (size_t index = 0; index < dashboard->panes.count; index++) {
        columns += gap + 2 + (int)strlen(dashboard->panes.items[index].kind->screen->title);
    }
    return columns;
}

static void put_tab(Area *line, Pane *pane, bool is_current, bool shows_title)
{
    const Screen *screen = pane->kind->screen;
    const bool has_title = shows_title || is_current;
    pane->tab = take_left(line, has_title ? 2 + (int)strlen(screen->title) : 1);
    Area rest = pane->tab;
    put_symbol(&rest, STYLE_ACCENT, screen->key);
    take_left(&rest, 1);
    put_text(&rest, STYLE_FAINT, screen->title);
    if (is_current) {
        area_restyle(pane->tab, STYLE_SELECTED);
    }
}

static void draw_tabs(Area line, Dashboard *dashboard)
{
    static const char *const hints[] = {"? help  q quit", "? help", "?"};
    const int gap = tabs_columns(dashboard, 2) + (int)strlen(hints[1]) + 2 <= line.width ? 2 : 1;
    const bool shows_titles = tabs_columns(dashboard, gap) + 2 <= line.width;
    for (size_t index = 0; index < dashboard->panes.count; index++) {
        Pane *pane = &dashboard->panes.items[index];
        put_tab(&line, pane, pane == dashboard->pane, shows_titles);
        take_left(&line, gap);
    }
    for (size_t index = 0; index < LENGTH_OF(hints); index++) {
        if ((int)strlen(hints[index]) <= line.width) {
            Area room = take_right(&line, (int)strlen(hints[index]));
            put_hint(&room, hints[index]);
            return;
        }
    }
}

void draw_footer(Area line, Dashboard *dashboard)
{
    if (dashboard->status.text[0] != '\0') {
        put_text(&line, dashboard->status.style, dashboard->status.text);
    } else if (dashboard->hint != NULL) {
        put_hint(&line, dashboard->hint);
    } else {
        draw_tabs(line, dashboard);
    }
}
