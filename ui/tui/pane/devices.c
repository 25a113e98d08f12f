// The list of a screen's devices, each with a bar and a sparkline.
#include "tables/cpu.h"
#include "ui/tui/pane/pane.h"
#include "ui/tui/widgets/cpu_map.h"
#include "ui/tui/widgets/rule.h"
#include "ui/tui/widgets/value_style.h"
#include "ui/views/rows.h"

enum { RARE_FIELD_PRIORITY = 2, MAX_GAUGE_COLUMNS = 45, MAX_BAR_COLUMNS = 14, WIDE_COLUMNS = 100 };

static Meter meter_of(const Reading *device, const Field *load)
{
    return load == &cpu_busy_pct ? cpu_meter(device)
                                 : (Meter){hue_of(load), {reading_number(device, load)}};
}

// A device whose capacity is unknown has no bar, so its traffic gets all the room.
static void draw_gauge(const void *context, Area cell, const ListRow *device)
{
    const DeviceGauge *gauge = context;
    const Reading *row = device != NULL ? device->reading : NULL;
    const Devices *devices = gauge->devices;
    const bool has_room = cell.width > MAX_BAR_COLUMNS + 4;
    const double percent = reading_number(row, devices->load);
    if (row == NULL) {
        put_right(&cell, STYLE_HEADING, has_room ? "HISTORY" : "");
    } else if (isnan(percent)) {
        draw_sparkline(cell, (GraphSource){gauge->window, row, devices->traffic});
    } else {
        draw_meter(take_left(&cell, has_room ? MAX_BAR_COLUMNS : cell.width),
                   meter_of(row, devices->load));
        take_left(&cell, 1);
        draw_sparkline(cell, (GraphSource){gauge->window, row, devices->load});
    }
}

static void choose_columns(ShownFields *shown, const Devices *devices, const Sample *sample)
{
    shown->count = 0;
    shown_add_usual(shown, devices->load->table);
    for (const Field *const *more = devices->more_fields; more != NULL && *more != NULL; more++) {
        shown_insist(shown, *more);
    }
    for (const Field *const *rare = devices->rare_fields; rare != NULL && *rare != NULL; rare++) {
        if (!machine_has(sample, *rare)) {
            shown_remove(shown, *rare);
        } else if (shown_find(shown, *rare) == NULL) {
            ARRAY_PUSH(shown, (ShownField){*rare, RARE_FIELD_PRIORITY});
        }
    }
}

static Picture gauge_picture(const DeviceGauge *gauge, int width)
{
    const int columns = width < WIDE_COLUMNS ? width / 9 : width / 4;
    return (Picture){MIN(columns, MAX_GAUGE_COLUMNS), gauge->devices->load, draw_gauge, gauge};
}

void pane_place_devices(Pane *pane, Plan *plan, Area *area, const Devices *devices, int max_lines)
{
    const TableType *table = devices->load->table;
    const Sample *sample = plan->scene->sample;
    List *list = &pane->devices;
    list->is_under_rule = true;
    list->query = rows_query(plan->scene->options, table, NULL);
    list->query.keeps = plan->scene->options->shows_idle_devices ? NULL : devices->is_used;
    // While all of them fit, they keep their places.
    const int lines = list_lines_needed(list, sample, max_lines + 1);
    if (lines > max_lines && list->query.order.field == NULL) {
        list->query.order = natural_order(devices->load);
        list->query.tie_break = natural_order(devices->traffic);
    }
    choose_columns(&list->fields, devices, sample);

    pane->layout.gauge = (DeviceGauge){devices, plan->scene->window};
    list->picture = gauge_picture(&pane->layout.gauge, area->width);
    list->when_empty = sample_table(sample, table)->is_present
                           ? "None is in use."
                           : "None can be read: key 0 says why.";
    pane->layout.devices_rule = take_line(area);
    pane_place_list(pane, plan, list, take_top(area, MIN(lines, max_lines)));
}

void pane_select_busiest_device(Pane *pane)
{
    const RowList *rows = &pane->devices.selection.rows;
    size_t busiest = 0;
    double most = 0;
    for (size_t index = 0; index < rows->count; index++) {
        const double traffic =
            reading_number(rows->items[index], pane->layout.gauge.devices->traffic);
        busiest = traffic > most ? index : busiest;
        most = fmax(most, traffic);
    }
    scroll_to(&pane->devices.scroll, (int)busiest);
}

void pane_draw_devices(const Pane *pane)
{
    const List *list = &pane->devices;
    list_draw(list);
    if (area_is_empty(pane->layout.devices_rule)) {
        return;
    }
    const Devices *devices = pane->layout.gauge.devices;
    Area rule = draw_rule(pane->layout.devices_rule);
    put_rule_title(&rule, hue_of(devices->load), devices->title);
    put_rule_remark(&rule, list_position(list).text);
    if (!pane->is_on_devices && list->scroll.count > list->scroll.page) {
        put_rule_hint(&rule, "Tab scrolls them");
    } else if (!pane->is_on_devices && pane->kind->uses != NULL && list->scroll.count > 0) {
        put_rule_hint(&rule, "Tab who uses them");
    }
}
