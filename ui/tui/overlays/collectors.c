#include "ui/tui/overlays/collectors.h"

#include "tables/collector.h"

#include <stdlib.h>

enum {
    DETAIL_LINES = 5
};

typedef struct Collectors {
    View view;
    List list;
} Collectors;

// Reasons and advice are too long for a column, so those of one row are written out.
static void draw_detail(Area area, const Reading *collector)
{
    const char *reason = reading_text(collector, &collector_reason);
    const char *advice = reading_text(collector, &collector_advice);
    take_line(&area);
    if (reason != NULL) {
        put_paragraph(&area, STYLE_PLAIN, reason);
    }
    if (advice != NULL) {
        Area label = take_left(&area, (int)strlen("To see more: "));
        put_text(&label, STYLE_HEADING, "To see more:");
        put_paragraph(&area, STYLE_PLAIN, advice);
    }
}

static void draw(View *view, Dashboard *dashboard, Area area)
{
    List *list = &((Collectors *)view)->list;
    const Sample *sample = dashboard->feed->sample;
    const Area detail = take_bottom(&area, area.height > 2 * DETAIL_LINES ? DETAIL_LINES : 0);
    list->query =
        (Query){&collector_table, natural_order(&collector_reason), natural_order(&collector_name)};
    list_draw(list, area, sample, &dashboard->wants);
    draw_detail(detail, list_selected(list, sample));
    dashboard->list = list;
    dashboard->scroll = &list->scroll;
    dashboard->hint = "Up/Down choose a collector  Escape back";
}

static bool take_key(View *view, Dashboard *dashboard, KeyPress key)
{
    if (key_is(key, "0")) {
        dashboard_close_overlay(dashboard, view);
    }
    return key_is(key, "0");
}

static void close_collectors(View *view)
{
    list_free(&((Collectors *)view)->list);
    free(view);
}

void collectors_open(Dashboard *dashboard)
{
    static const ShownField columns[] = {
        {&collector_name},
        {&collector_state, 1},
        {&collector_cost_seconds, 2},
        {&collector_cpu_pct, 4},
        {&collector_slowed_to_seconds, 3},
        {&collector_reason, 1},
    };
    Collectors *collectors = NEW(Collectors);
    collectors->view = (View){PLACE_BODY, draw, take_key, .close = close_collectors};
    for (size_t index = 0; index < LENGTH_OF(columns); index++) {
        ARRAY_PUSH(&collectors->list.fields, columns[index]);
    }
    collectors->list.scroll = (Scroll){.is_marked = true, .has_moved = true};
    dashboard_open_overlay(dashboard, &collectors->view);
}
