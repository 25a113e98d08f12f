#include "ui/tui/pane.h"

#include "model/format.h"
#include "tables/collector.h"
#include "tables/task.h"
#include "ui/tui/dashboard.h"
#include "ui/tui/widgets/chart.h"
#include "ui/views/rows.h"

enum {
    MAX_GAUGE_COLUMNS = 45,
    MAX_BAR_COLUMNS = 14
};

static void draw_pane(View *view, Dashboard *dashboard, Area area)
{
    Pane *pane = (Pane *)view;
    pane->kind->draw(pane, dashboard, area);
}

Pane pane_of_kind(const PaneKind *kind)
{
    return (Pane){.view = {.draw = draw_pane, .actions = kind->actions}, .kind = kind};
}

void pane_free(Pane *pane)
{
    list_free(&pane->devices);
    list_free(&pane->tasks);
    if (pane->state != NULL && pane->kind->free_state != NULL) {
        pane->kind->free_state(pane->state);
    }
}

void pane_draw_list(Pane *pane, Dashboard *dashboard, List *list, Area area)
{
    list_draw(list, area, dashboard->feed->sample, &dashboard->wants);
    if (dashboard->list == NULL || (list == &pane->devices) == pane->is_on_devices) {
        dashboard->list = list;
        dashboard->scroll = &list->scroll;
    }
}

// The collector that says why delays are not measured, or NULL while they are.
static const Reading *delay_obstacle(const Sample *sample)
{
    const Readings *collectors = sample_table(sample, &collector_table);
    for (size_t index = 0; index < collectors->count; index++) {
        const char *reason = reading_text(&collectors->items[index], &collector_reason);
        if (reason != NULL && strcasestr(reason, "delay") != NULL) {
            return &collectors->items[index];
        }
    }
    return NULL;
}

static void put_delay_note(Area *area, const List *tasks, const Sample *sample)
{
    const Field *delay = tasks->query.order.field == &task_res_bytes ? &task_swapin_delay_pct
                                                                     : &task_block_delay_pct;
    const Reading *obstacle = delay_obstacle(sample);
    if (obstacle == NULL || shown_find(&tasks->fields, delay) == NULL || area->height < 5) {
        return;
    }
    const char *advice = reading_text(obstacle, &collector_advice);
    Area line = take_bottom(area, 1);
    put_format(&line, STYLE_FAINT, "Delays not measured: %s",
               advice != NULL ? advice : reading_text(obstacle, &collector_reason));
}

void pane_draw_tasks(Pane *pane, Dashboard *dashboard, Area area)
{
    const Screen *screen = pane->kind->screen;
    const Options *options = &dashboard->options;
    const Sample *sample = dashboard->feed->sample;
    const TableType *table = screen->lists_threads ? &thread_table : listed_task_table(options);
    List *list = &pane->tasks;
    const Field *order = list->chosen_order.field;
    list->query = rows_query(options, table, order != NULL ? order : screen->task_order);
    rows_want(options, &list->query, &dashboard->wants);
    list->fields.count = 0;
    screen_add_task_columns(&list->fields, screen, table, options->shows_command_line);
    list->when_empty = sample_table(sample, table)->is_present ? "No task to list."
                                                               : "No tasks have been read yet.";
    put_delay_note(&area, list, sample);
    pane_draw_list(pane, dashboard, list, area);
}

typedef struct Gauge {
    const Devices *devices;
    const Window *window;
} Gauge;

static void draw_gauge(const List *list, Area cell, const Reading *row)
{
    const Gauge *gauge = list->context;
    const Field *trend = gauge->devices->trend;
    const bool has_room = cell.width > MAX_BAR_COLUMNS + 4;
    const Area bar = take_left(&cell, has_room ? MAX_BAR_COLUMNS : cell.width);
    take_left(&cell, 1);
    if (row == NULL) {
        put_right(&cell, STYLE_FAINT, trend->title);
        return;
    }
    const double percent = reading_number(row, gauge->devices->load);
    draw_bar(bar, percent);
    draw_sparkline(isnan(percent) && !has_room ? bar : cell, (Series){gauge->window, row, trend});
}

void pane_put_devices(Pane *pane, Dashboard *dashboard, Area *area, const Devices *devices,
                      int max_lines)
{
    const TableType *table = devices->load->table;
    const Sample *sample = dashboard->feed->sample;
    List *list = &pane->devices;
    list->query = rows_query(&dashboard->options, table, NULL);
    list->query.keeps = dashboard->options.shows_idle_devices ? NULL : devices->is_used;
    const Readings *rows = sample_table(sample, table);
    int count = 0;
    for (size_t index = 0; index < rows->count && count < max_lines; index++) {
        count += list->query.keeps == NULL || list->query.keeps(&rows->items[index], NULL);
    }
    // While all of them fit, they keep their places.
    const bool is_crowded = count >= max_lines;
    if (is_crowded && list->query.order.field == NULL) {
        list->query.order = natural_order(devices->load);
        list->query.tie_break = natural_order(devices->trend);
    }
    list->fields.count = 0;
    shown_add_usual(&list->fields, table);
    Gauge gauge = {devices, dashboard->feed->window};
    list->context = &gauge;
    const int gauge_columns = area->width < 100 ? area->width / 9 : area->width / 4;
    list->picture = (Picture){MIN(gauge_columns, MAX_GAUGE_COLUMNS), devices->load, draw_gauge};
    list->when_empty = rows->is_present ? "None is in use." : "None can be read: key 0 says why.";
    pane_draw_list(pane, dashboard, list, take_top(area, MIN(1 + MAX(count, 1), max_lines)));
    list->context = NULL;

    Area below = take_line(area);
    if (is_crowded && !pane->is_on_devices && list->scroll.page > 0) {
        put_format(&below, STYLE_FAINT, "%s more: Tab moves the keys to this list.",
                   format_quantity(UNIT_COUNT, list->scroll.count - list->scroll.page).text);
    }
}
