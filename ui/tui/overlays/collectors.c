#include "ui/tui/overlays/collectors.h"

#include "model/format.h"
#include "tables/collector.h"

#include <stdlib.h>

enum { DETAIL_LINES = 5 };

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

static void draw_total(Area line, const Sample *sample)
{
    const Reading *total = sample_total(sample, &collector_table);
    const double seconds = reading_number(total, &collector_cost_seconds);
    put_text(&line, STYLE_STRONG, "Collectors  ");
    if (!isnan(seconds)) {
        put_format(&line, STYLE_FAINT, "%s of CPU time for this sample, %s of one CPU",
                   format_quantity(UNIT_SECONDS, seconds).text,
                   format_quantity(UNIT_PERCENT, reading_number(total, &collector_cpu_pct)).text);
    }
}

static void choose_columns(List *list, const Sample *sample)
{
    static const ShownField columns[] = {
        {&collector_name},
        {&collector_state, 1},
        {&collector_method, 1},
        {&collector_cost_seconds, 1},
        {&collector_cpu_time_seconds, 2},
        {&collector_slowed_to_seconds, 1},
        {&collector_reason, 1},
    };

    list->fields.count = 0;
    shown_add(&list->fields, columns, LENGTH_OF(columns));
    if (!machine_has(sample, &collector_slowed_to_seconds)) {
        shown_remove(&list->fields, &collector_slowed_to_seconds);
    }
}

static void draw(View *view, Dashboard *dashboard, Area area)
{
    List *list = &((Collectors *)view)->list;
    const Sample *sample = dashboard->feed->sample;
    draw_total(take_line(&area), sample);
    const int list_lines = 1 + (int)sample_table(sample, &collector_table)->count;
    const int detail_lines =
        area.height > 2 * DETAIL_LINES ? MAX(DETAIL_LINES, area.height - list_lines) : 0;
    const Area detail = take_bottom(&area, detail_lines);
    choose_columns(list, sample);
    // Those with something to say come first, then the most expensive. Their whole time keeps them
    // still.
    list->query = (Query){&collector_table, natural_order(&collector_reason),
                          natural_order(&collector_cpu_time_seconds)};
    dashboard_draw_list(dashboard, list, area);
    draw_detail(detail, list_selected(list, sample));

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
    Collectors *collectors = NEW(Collectors);
    collectors->view = (View){PLACE_BODY, draw, take_key, .close = close_collectors};
    collectors->list.scroll = (Scroll){.is_marked = true, .has_moved = true};
    dashboard_open_overlay(dashboard, &collectors->view);
}
