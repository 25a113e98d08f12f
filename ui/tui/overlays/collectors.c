#include "ui/tui/overlays/collectors.h"

#include "model/format.h"
#include "tables/collector.h"

#include <stdlib.h>

enum { DETAIL_LINES = 5 };

typedef struct Collectors {
    View view;
    List list;
    Area detail;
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

static void update(View *view, Plan *plan, Area area)
{
    Collectors *collectors = (Collectors *)view;
    List *list = &collectors->list;
    const Sample *sample = plan->scene->sample;
    take_line(&area);
    const int list_lines = 1 + (int)sample_table(sample, &collector_table)->count;
    const int detail_lines =
        area.height > 2 * DETAIL_LINES ? MAX(DETAIL_LINES, area.height - list_lines) : 0;
    collectors->detail = take_bottom(&area, detail_lines);
    choose_columns(list, sample);
    // Those with something to say come first, then the most expensive. Their whole time keeps them
    // still.
    list->query = (Query){&collector_table, natural_order(&collector_reason),
                          natural_order(&collector_cpu_time_seconds)};
    plan_place_list(plan, list, area);
    plan->hint = "Up/Down choose a collector  Escape back";
}

static void draw(const View *view, const Scene *scene, Area area)
{
    const Collectors *collectors = (const Collectors *)view;
    draw_total(take_line(&area), scene->sample);
    list_draw(&collectors->list);
    draw_detail(collectors->detail, list_selected(&collectors->list, scene->sample));
}

static bool take_key(View *view, const Input *input)
{
    const KeyPress key = input->key;
    if (key_is(key, "0")) {
        overlay_close(input, view);
    }
    return key_is(key, "0");
}

static void close_collectors(View *view)
{
    list_free(&((Collectors *)view)->list);
    free(view);
}

void collectors_open(const Input *input)
{
    Collectors *collectors = NEW(Collectors);
    collectors->view = (View){PLACE_BODY, update, draw, take_key, .close = close_collectors};
    collectors->list.scroll = (Scroll){.is_marked = true, .has_moved = true};
    overlay_open(input, &collectors->view);
}
