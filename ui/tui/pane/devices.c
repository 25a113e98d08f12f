// The list of a screen's devices, each with a bar and a sparkline.
#include "ui/tui/dashboard.h"
#include "ui/tui/widgets/chart.h"
#include "ui/tui/widgets/equipment.h"
#include "ui/views/rows.h"

enum { RARE_FIELD_PRIORITY = 2, MAX_GAUGE_COLUMNS = 45, MAX_BAR_COLUMNS = 14 };

typedef struct Gauge {
    const Devices *devices;
    const Window *window;
} Gauge;

static void draw_gauge(const List *list, Area cell, const Reading *row)
{
    const Gauge *gauge = list->context;
    const bool has_room = cell.width > MAX_BAR_COLUMNS + 4;
    const Area bar = take_left(&cell, has_room ? MAX_BAR_COLUMNS : cell.width);
    take_left(&cell, 1);
    if (row == NULL) {
        put_right(&cell, STYLE_HEADING, "HISTORY");
        return;
    }
    const double percent = reading_number(row, gauge->devices->load);
    const Field *trend = isnan(percent) ? gauge->devices->traffic : gauge->devices->load;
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
        count += query_admits(&list->query, &rows->items[index]);
    }
    // While all of them fit, they keep their places.
    const bool is_crowded = count >= max_lines;
    if (is_crowded && list->query.order.field == NULL) {
        list->query.order = natural_order(devices->load);
        list->query.tie_break = natural_order(devices->traffic);
    }
    list->fields.count = 0;
    shown_add_usual(&list->fields, table);
    for (const Field *const *more = devices->more_fields; more != NULL && *more != NULL; more++) {
        shown_insist(&list->fields, *more);
    }
    for (const Field *const *rare = devices->rare_fields; rare != NULL && *rare != NULL; rare++) {
        if (machine_has(sample, *rare)) {
            ARRAY_PUSH(&list->fields, (ShownField){*rare, RARE_FIELD_PRIORITY});
        }
    }
    Gauge gauge = {devices, dashboard->feed->window};
    list->context = &gauge;
    const int gauge_columns = area->width < 100 ? area->width / 9 : area->width / 4;
    list->picture = (Picture){MIN(gauge_columns, MAX_GAUGE_COLUMNS), devices->load, draw_gauge};
    list->when_empty = rows->is_present ? "None is in use." : "None can be read: key 0 says why.";
    pane_draw_list(pane, dashboard, list, take_top(area, MIN(1 + MAX(count, 1), max_lines)));
    list->context = NULL;

    Area below = take_line(area);
    if (list->scroll.count > list->scroll.page && !pane->is_on_devices) {
        put_right(&below, STYLE_FAINT, ", Tab scrolls them");
    }
    list_draw_position(list, below);
}
