#include "ui/tui/overlays/help.h"

#include <stdlib.h>

enum {

    GROUP_COLUMNS = 39,
    WIDE_GROUP_COLUMNS = 48,
};

// A heading, an action, or with neither a blank line.
typedef struct HelpLine {
    const char *heading;
    const Action *action;
} HelpLine;

typedef struct Help {
    View view;
    ARRAY_OF(HelpLine) lines;
    Scroll scroll;
} Help;

static void draw_line(Area line, HelpLine content, int keys_columns)
{
    if (content.heading != NULL) {
        put_text(&line, STYLE_HEADING, content.heading);
    } else if (content.action != NULL) {
        Area keys = take_left(&line, keys_columns);
        put_text(&keys, STYLE_ACCENT, content.action->keys);
        take_left(&line, 2);
        put_text(&line, STYLE_PLAIN, content.action->help);
    }
}

static int widest_keys(const Help *help, int first, int end)
{
    int columns = 0;
    for (int index = first; index < end; index++) {
        const Action *action = help->lines.items[index].action;
        columns = MAX(columns, action != NULL ? (int)strlen(action->keys) : 0);
    }
    return columns;
}

// Where the column that starts at `first` ends: at the last heading that lets it fit in `height`.
static int column_end(const Help *help, int first, int height)
{
    int end = first;
    for (int index = first + 1; index <= (int)help->lines.count; index++) {
        const bool is_break =
            index == (int)help->lines.count || help->lines.items[index].heading != NULL;
        if (is_break && (end == first || index - first <= height)) {
            end = index;
        }
    }
    return end;
}

static int shortest_height(const Help *help, int columns)
{
    for (int height = (int)help->lines.count / columns;; height++) {
        int next = 0;
        for (int column = 0; column < columns; column++) {
            next = column_end(help, next, height);
        }
        if (next == (int)help->lines.count) {
            return height;
        }
    }
}

static void draw(View *view, Dashboard *dashboard, Area area)
{
    Help *help = (Help *)view;
    const int columns =
        MAX(1, area.width / (area.width > 100 ? WIDE_GROUP_COLUMNS : GROUP_COLUMNS));
    const int width = area.width / columns;
    const int height = shortest_height(help, columns);
    int longest = 0;
    for (int first = 0, end = 0; first < (int)help->lines.count; first = end) {
        end = column_end(help, first, height);
        longest = MAX(longest, end - first - 1);
        Area column = take_left(&area, width);
        take_right(&column, 1);
        const int keys_columns = widest_keys(help, first, end);
        for (int index = first + help->scroll.top; index < end; index++) {
            draw_line(take_line(&column), help->lines.items[index], keys_columns);
        }
    }
    scroll_fit(&help->scroll, longest, area.height);
    dashboard->scroll = &help->scroll;
    dashboard->hint = longest > area.height ? "Up/Down scroll  Escape back" : "Escape back";
}

static bool take_key(View *view, Dashboard *dashboard, KeyPress key)
{
    const bool closes = key_is(key, "?") || key_is(key, "h") || key_is(key, "F1");
    if (closes) {
        dashboard_close_overlay(dashboard, view);
    }
    return closes;
}

static void close_help(View *view)
{
    free(((Help *)view)->lines.items);
    free(view);
}

static void add_group(Help *help, const ActionGroup *group)
{
    if (group == NULL) {
        return;
    }
    ARRAY_PUSH(&help->lines, (HelpLine){group->title});
    for (size_t index = 0; index < group->count; index++) {
        ARRAY_PUSH(&help->lines, (HelpLine){.action = &group->actions[index]});
    }
    ARRAY_PUSH(&help->lines, (HelpLine){0});
}

void help_open(Dashboard *dashboard)
{
    Help *help = NEW(Help);
    help->view = (View){PLACE_BODY, draw, take_key, .close = close_help};
    add_group(help, dashboard_top_view(dashboard)->actions);
    for (size_t index = 0; index < common_actions_count; index++) {
        add_group(help, common_actions[index]);
    }
    add_group(help, dashboard->feed->actions);
    dashboard_open_overlay(dashboard, &help->view);
}
