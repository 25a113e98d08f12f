#include "ui/tui/dashboard.h"

#include "tables/task.h"
#include "ui/tui/frame/header.h"
#include "ui/tui/frame/verdict.h"
#include "ui/tui/screens/registry.h"
#include "ui/tui/widgets/graph.h"
#include "ui/views/memory_lines.h"
#include "ui/views/rows.h"

enum { LINES_FOR_LONG_VERDICT = 13 };

void dashboard_begin(Dashboard *dashboard, const Options *options, Feed *feed)
{
    ViewStack *views = views_new();
    *dashboard = (Dashboard){feed, views, .browse.options = *options};
    for (size_t index = 0; index < all_pane_kinds_count; index++) {
        const PaneKind *kind = all_pane_kinds[index];
        views_add_screen(views, kind->screen, &pane_new(kind)->view);
    }
    if (options->screen != NULL) {
        views_show_screen(views, options->screen);
    }
    // -o orders the first screen's tasks. Every other screen keeps to its own resource.
    Pane *first = pane_of_screen(views, views_shown_screen(views));
    first->tasks.chosen_order = options->orders[process_table.id];
    dashboard->browse.options.orders[process_table.id] = (Order){};
}

void dashboard_end(Dashboard *dashboard)
{
    views_free(dashboard->views);
    control_free(&dashboard->control);
    browse_free(&dashboard->browse);
    dashboard->feed->close(dashboard->feed);
}

static Scene scene_of(const Dashboard *dashboard)
{
    return (Scene){
        .sample = dashboard->feed->sample,
        .window = dashboard->feed->window,
        .is_this_machine = dashboard->feed->is_this_machine,
        .options = &dashboard->browse.options,
        .theme = dashboard->theme,
        .tags = &dashboard->control.tags,
        .has_reniced = dashboard->control.has_reniced,
    };
}

static void lay_out(Dashboard *dashboard, Area area)
{
    take_left(&area, 1);
    take_right(&area, 1);
    dashboard->header = take_line(&area);
    dashboard->last_line = take_bottom(&area, area.height > 1 ? 1 : 0);
    dashboard->verdict = take_top(&area, area.height >= LINES_FOR_LONG_VERDICT ? 2 : 1);
    dashboard->memory_lines =
        take_top(&area, dashboard->browse.options.memory_scale != 0 ? MEMORY_LINE_COUNT : 0);
    dashboard->timeline = dashboard->feed->place_timeline(dashboard->feed, &area);
    dashboard->body = area;
}

static Selected what_is_selected(const Dashboard *dashboard)
{
    const List *list = dashboard->plan.list;
    if (list == NULL || !list->scroll.is_marked) {
        return SELECTED_NOTHING;
    }
    return is_task_table(list->query.table) && list->query.group_by == NULL ? SELECTED_TASK
                                                                            : SELECTED_OTHER;
}

void dashboard_update(Dashboard *dashboard, Area area)
{
    ViewStack *views = dashboard->views;
    dashboard->scene = scene_of(dashboard);
    // What other screens show is always collected, so that their graphs have a past.
    dashboard->plan = (Plan){
        &dashboard->scene,
        {.tables = usual_tables(), .charted_samples = GRAPH_SAMPLES},
    };
    if (dashboard->scene.is_this_machine) {
        tags_drop_the_exited(&dashboard->control, dashboard->scene.sample);
    }
    lay_out(dashboard, area);
    views_update(views, &dashboard->plan, dashboard->body, dashboard->last_line);
    footer_place(&dashboard->footer, views_cover_footer(views) ? (Area){} : dashboard->last_line,
                 &dashboard->status, dashboard->plan.hint, views_shown_screen(views),
                 &dashboard->scene, what_is_selected(dashboard));
}

static void draw_memory_lines(Area area, const Scene *scene)
{
    for (size_t index = 0; area.height > 0; index++) {
        Buffer text = {};
        append_memory_line(&text, scene->sample, scene->options->memory_scale, index);
        Area line = take_line(&area);
        put_text(&line, STYLE_PLAIN, buffer_string(&text));
        buffer_free(&text);
    }
}

void dashboard_draw(const Dashboard *dashboard)
{
    draw_header(dashboard->header, dashboard->feed);
    // The 60s screen has the hint beside the finding that is chosen, and an overlay may take the
    // key.
    draw_verdict(dashboard->verdict, &dashboard->scene,
                 views_shown_screen(dashboard->views) != &checklist_screen &&
                     views_overlay_count(dashboard->views) == 0);
    draw_memory_lines(dashboard->memory_lines, &dashboard->scene);
    dashboard->feed->draw_timeline(dashboard->feed, dashboard->timeline);
    views_draw(dashboard->views, &dashboard->scene, dashboard->body, dashboard->last_line);
    footer_draw(&dashboard->footer);
}
