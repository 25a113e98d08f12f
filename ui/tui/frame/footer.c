#include "ui/tui/frame/footer.h"

#include "ui/tui/terminal/mouse.h"
#include "ui/tui/widgets/hint.h"

static KeyPress key_of_hint(const Footer *footer, KeyPress click)
{
    const size_t place = (size_t)(click.x - footer->hint_area.x);
    const char *item = footer->hint;
    for (const char *gap; (gap = strstr(item, "  ")) != NULL && gap < footer->hint + place;) {
        item = gap + 2;
    }
    const size_t length = strcspn(item, " ");
    if (place >= strlen(footer->hint) || length >= sizeof click.name) {
        return click;
    }
    KeyPress named = {};
    memcpy(named.name, item, length);
    return named;
}

KeyPress footer_key_for(const Footer *footer, KeyPress key)
{
    for (const Tab *tab = footer->tabs; tab < footer->tabs + footer->tab_count; tab++) {
        if (is_click_on(key, tab->area)) {
            return (KeyPress){{tab->screen->key}, tab->screen->key};
        }
    }
    const bool shows_hint = footer->hint != NULL && footer->status == NULL;
    return shows_hint && is_click_on(key, footer->hint_area) ? key_of_hint(footer, key) : key;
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

static const char *title_of(const Screen *screen, const Screen *shown, Titles titles)
{
    if (titles == TITLES_NONE) {
        return screen == shown ? screen->title : "";
    }
    return titles == TITLES_SHORT && screen->short_title != NULL ? screen->short_title
                                                                 : screen->title;
}

static int tab_columns(const char *title)
{
    return *title != '\0' ? 2 + (int)strlen(title) : 1;
}

// The roomiest that fits.
static TabStyle choose_tab_style(const Footer *footer, int width)
{
    static const TabStyle styles[] = {{TITLES_FULL, 2}, {TITLES_FULL, 1}, {TITLES_SHORT, 1}};
    for (size_t choice = 0; choice < LENGTH_OF(styles); choice++) {
        int columns = -styles[choice].gap;
        for (const Tab *tab = footer->tabs; tab < footer->tabs + footer->tab_count; tab++) {
            columns += styles[choice].gap +
                       tab_columns(title_of(tab->screen, footer->shown, styles[choice].titles));
        }
        if (columns <= width) {
            return styles[choice];
        }
    }
    return (TabStyle){TITLES_NONE, 1};
}

typedef struct Hints {
    const char *choices[6]; // the longest first, ending with NULL
    size_t least;           // the one for which the tabs give up their titles
} Hints;

// Probes and signals need the task itself, which the past has not.
static const Hints *hints_for(Selected selected, const Scene *scene)
{
    static const Hints of_nothing = {{"Down select  / search  Left rewind  ? help  q quit",
                                      "Left rewind  ? help  q quit", "? help  q quit", "? help",
                                      "?"},
                                     3};
    static const Hints of_task = {{"Enter details  y why  F flame  k kill  Left rewind  ? help",
                                   "Enter details  y why  F flame  k kill  ? help", "? help", "?"},
                                  1};
    static const Hints of_past_task = {
        {"Enter details  Left rewind  l now  ? help", "Enter details  ? help", "?"}, 1};
    static const Hints of_other = {
        {"Enter open  Tab switch  Left rewind  ? help", "Enter open  ? help", "? help", "?"}, 2};
    if (selected == SELECTED_TASK) {
        return scene->is_this_machine ? &of_task : &of_past_task;
    }
    return selected == SELECTED_OTHER ? &of_other : &of_nothing;
}

static void place_tabs(Footer *footer, Area line, const Sample *sample, const Hints *hints)
{
    for (size_t index = 0; index < MAX_TABS && all_screens[index] != NULL; index++) {
        if (all_screens[index] == footer->shown || screen_is_offered(all_screens[index], sample)) {
            footer->tabs[footer->tab_count++].screen = all_screens[index];
        }
    }
    const TabStyle style =
        choose_tab_style(footer, line.width - (int)strlen(hints->choices[hints->least]) - 2);
    for (Tab *tab = footer->tabs; tab < footer->tabs + footer->tab_count; tab++) {
        tab->title = title_of(tab->screen, footer->shown, style.titles);
        tab->area = take_left(&line, tab_columns(tab->title));
        take_left(&line, style.gap);
    }
    for (const char *const *hint = hints->choices; *hint != NULL && footer->hint == NULL; hint++) {
        if ((int)strlen(*hint) <= line.width) {
            footer->hint = *hint;
            footer->hint_area = take_right(&line, (int)strlen(*hint));
        }
    }
}

void footer_place(Footer *footer, Area line, const Status *status, const char *hint,
                  const Screen *shown, const Scene *scene, Selected selected)
{
    *footer = (Footer){line, status->text[0] != '\0' ? status : NULL, hint, line, .shown = shown};
    if (hint == NULL) {
        place_tabs(footer, line, scene->sample, hints_for(selected, scene));
    }
}

static void draw_tab(const Tab *tab, bool is_shown)
{
    Area rest = tab->area;
    put_symbol(&rest, STYLE_ACCENT, tab->screen->key);
    take_left(&rest, 1);
    put_text(&rest, STYLE_FAINT, tab->title);
    if (is_shown) {
        area_restyle(tab->area, STYLE_SELECTED);
    }
}

void footer_draw(const Footer *footer)
{
    if (footer->status != NULL) {
        Area line = footer->line;
        put_text(&line, footer->status->style, footer->status->text);
        return;
    }
    for (const Tab *tab = footer->tabs; tab < footer->tabs + footer->tab_count; tab++) {
        draw_tab(tab, tab->screen == footer->shown);
    }
    if (footer->hint != NULL) {
        Area line = footer->hint_area;
        put_hint(&line, footer->hint);
    }
}
