#include "ui/tui/overlays/help.h"

#include <assert.h>
#include <stdlib.h>

enum {
    GROUP_COLUMNS = 39,
    WIDE_GROUP_COLUMNS = 44,
    MAX_HELP_COLUMNS = 5,
};

// A heading, an action, or with neither a blank line.
typedef struct HelpLine {
    const char *heading;
    const Action *action;
} HelpLine;

typedef ARRAY_OF(HelpLine) HelpColumn;

typedef struct Help {
    View view;
    ActionGroups groups;
    Scroll scroll;
    HelpColumn columns[MAX_HELP_COLUMNS];
    int column_count;
} Help;

static void append_group(HelpColumn *column, const ActionGroup *group)
{
    if (column->count > 0) {
        ARRAY_PUSH(column, (HelpLine){});
    }
    ARRAY_PUSH(column, (HelpLine){group->title});
    for (size_t index = 0; index < group->count; index++) {
        ARRAY_PUSH(column, (HelpLine){.action = &group->actions[index]});
    }
}

// Each group goes below the shortest column, so the first ones are seen without scrolling.
// Returns the lines of the longest.
static int deal_groups(Help *help)
{
    HelpColumn *const columns = help->columns;
    for (int index = 0; index < help->column_count; index++) {
        columns[index].count = 0;
    }
    size_t longest = 0;
    for (size_t index = 0; index < help->groups.count; index++) {
        HelpColumn *shortest = columns;
        for (HelpColumn *column = columns; column < columns + help->column_count; column++) {
            shortest = column->count < shortest->count ? column : shortest;
        }
        append_group(shortest, help->groups.items[index]);
        longest = MAX(longest, shortest->count);
    }
    return (int)longest;
}

static int widest_keys(const HelpColumn *column)
{
    int widest = 0;
    for (size_t index = 0; index < column->count; index++) {
        const Action *action = column->items[index].action;
        widest = MAX(widest, action != NULL ? (int)strlen(action->keys) : 0);
    }
    return widest;
}

static void draw_line(Area line, HelpLine content, int keys_columns)
{
    if (content.heading != NULL) {
        put_text(&line, STYLE_STRONG, content.heading);
        take_left(&line, 1);
        put_repeated(&line, STYLE_RULE, symbols()->rule, line.width - 1);
    } else if (content.action != NULL) {
        Area keys = take_left(&line, keys_columns);
        put_text(&keys, STYLE_ACCENT, content.action->keys);
        take_left(&line, 1);
        put_text(&line, STYLE_PLAIN, content.action->help);
    }
}

static void draw_column(Area area, const HelpColumn *column, int top)
{
    assert(column->count == 0 || column->items != NULL);
    const int keys_columns = widest_keys(column);
    take_right(&area, 1);
    for (size_t index = 0; index < column->count; index++) {
        if ((int)index >= top) {
            draw_line(take_line(&area), column->items[index], keys_columns);
        }
    }
}

static void update(View *view, Plan *plan, Area area)
{
    Help *help = (Help *)view;
    const int fitting = area.width / (area.width > 100 ? WIDE_GROUP_COLUMNS : GROUP_COLUMNS);
    help->column_count = MAX(1, MIN(fitting, MAX_HELP_COLUMNS));
    Scroll *scroll = &help->scroll;
    scroll_fit(scroll, deal_groups(help), area.height);
    plan->scroll = scroll;
    plan->hint = scroll->top + scroll->page < scroll->count ? "PageDown more keys  Escape back"
                                                            : "Escape back";
}

static void draw(const View *view, const Scene *, Area area)
{
    const Help *help = (const Help *)view;
    const int width = area.width / help->column_count;
    for (int index = 0; index < help->column_count; index++) {
        draw_column(take_left(&area, width), &help->columns[index], help->scroll.top);
    }
}

static bool take_key(View *view, const Input *input)
{
    const KeyPress key = input->key;
    const bool closes = key_is(key, "?") || key_is(key, "h") || key_is(key, "F1");
    if (closes) {
        overlay_close(input, view);
    }
    return closes;
}

static void close_help(View *view)
{
    Help *help = (Help *)view;
    for (size_t index = 0; index < MAX_HELP_COLUMNS; index++) {
        free(help->columns[index].items);
    }
    free(help->groups.items);
    free(help);
}

void help_open(const Input *input, ActionGroups groups)
{
    Help *help = NEW(Help);
    *help = (Help){{PLACE_BODY, update, draw, take_key, .close = close_help}, groups};
    overlay_open(input, &help->view);
}
