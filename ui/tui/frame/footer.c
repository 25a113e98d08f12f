#include "ui/tui/frame/footer.h"

#include "ui/tui/terminal/mouse.h"

void put_hint(Area *line, const char *hint)
{
    bool is_key = true;
    for (Span rest = span_of(hint), word; span_take_until(&rest, ' ', &word);) {
        put_format(line, is_key ? STYLE_ACCENT : STYLE_FAINT, "%.*s", (int)word.length, word.bytes);
        take_left(line, 1);
        is_key = word.length == 0;
    }
}

static void put_footer_hint(Area line, Dashboard *dashboard, const char *hint)
{
    dashboard->footer_hint = (DrawnHint){hint, line};
    put_hint(&line, hint);
}

KeyPress footer_key_for(const Dashboard *dashboard, KeyPress key)
{
    const DrawnHint *hint = &dashboard->footer_hint;
    if (hint->text == NULL || !is_click_on(key, hint->area)) {
        return key;
    }
    const size_t place = (size_t)(key.x - hint->area.x);
    const char *item = hint->text;
    for (const char *gap; (gap = strstr(item, "  ")) != NULL && gap < hint->text + place;) {
        item = gap + 2;
    }
    const size_t length = strcspn(item, " ");
    if (place >= strlen(hint->text) || length >= sizeof key.name) {
        return key;
    }
    KeyPress named = {};
    memcpy(named.name, item, length);
    return named;
}

typedef enum Titles {
    TITLES_FULL,
    TITLES_SHORT,
    TITLES_NONE, // but for the current screen's
} Titles;

typedef struct TabStyle {
    Titles titles;
    int gap;
} TabStyle;

static const char *title_of(const Dashboard *dashboard, const Pane *pane, Titles titles)
{
    const Screen *screen = pane->kind->screen;
    if (titles == TITLES_NONE) {
        return pane == dashboard->pane ? screen->title : "";
    }
    return titles == TITLES_SHORT && screen->short_title != NULL ? screen->short_title
                                                                 : screen->title;
}

static int tab_columns(const char *title)
{
    return *title != '\0' ? 2 + (int)strlen(title) : 1;
}

// The roomiest that fits.
static TabStyle choose_tab_style(const Dashboard *dashboard, int width)
{
    static const TabStyle styles[] = {{TITLES_FULL, 2}, {TITLES_FULL, 1}, {TITLES_SHORT, 1}};
    for (size_t choice = 0; choice < LENGTH_OF(styles); choice++) {
        int columns = -styles[choice].gap;
        for (size_t index = 0; index < dashboard->panes.count; index++) {
            const Pane *pane = &dashboard->panes.items[index];
            columns +=
                styles[choice].gap + tab_columns(title_of(dashboard, pane, styles[choice].titles));
        }
        if (columns <= width) {
            return styles[choice];
        }
    }
    return (TabStyle){TITLES_NONE, 1};
}

static void put_tab(Area *line, Pane *pane, const char *title, bool is_current)
{
    pane->tab = take_left(line, tab_columns(title));
    Area rest = pane->tab;
    put_symbol(&rest, STYLE_ACCENT, pane->kind->screen->key);
    take_left(&rest, 1);
    put_text(&rest, STYLE_FAINT, title);
    if (is_current) {
        area_restyle(pane->tab, STYLE_SELECTED);
    }
}

static void draw_tabs(Area line, Dashboard *dashboard)
{
    static const char *const hints[] = {"? help  q quit", "? help", "?"};
    const TabStyle style = choose_tab_style(dashboard, line.width - (int)strlen(hints[1]) - 2);
    for (size_t index = 0; index < dashboard->panes.count; index++) {
        Pane *pane = &dashboard->panes.items[index];
        put_tab(&line, pane, title_of(dashboard, pane, style.titles), pane == dashboard->pane);
        take_left(&line, style.gap);
    }
    for (size_t index = 0; index < LENGTH_OF(hints); index++) {
        if ((int)strlen(hints[index]) <= line.width) {
            put_footer_hint(take_right(&line, (int)strlen(hints[index])), dashboard, hints[index]);
            return;
        }
    }
}

void draw_footer(Area line, Dashboard *dashboard)
{
    if (dashboard->status.text[0] != '\0') {
        put_text(&line, dashboard->status.style, dashboard->status.text);
    } else if (dashboard->hint != NULL) {
        put_footer_hint(line, dashboard, dashboard->hint);
    } else {
        draw_tabs(line, dashboard);
    }
}
