#include "ui/tui/probes/list_view.h"

static void go_back(Dashboard *dashboard, const Action *)
{
    dashboard_close_overlay(dashboard, dashboard_top_view(dashboard));
}

static const Action actions[] = {
    {"probe-back", "Escape", "Go back", go_back},
    PROBE_VIEW_ACTIONS,
};

const ActionGroup probe_list_actions = ACTION_GROUP("Probe", actions);

void probe_list_prepare(List *list, const Field *sorted_by)
{
    list->query = (Query){sorted_by->table, natural_order(sorted_by)};
    list->fields.count = 0;
    shown_add_usual(&list->fields, sorted_by->table);
}

const Reading *probe_list_draw(List *list, const ProbeView *view, Dashboard *dashboard, Area area)
{
    list_draw(list, area, view->sample, &(Wants){});
    dashboard->scroll = &list->scroll;
    dashboard->list = list;
    return list_selected(list, view->sample);
}

void probe_put_summary(Area *area, const ProbeView *view, void (*append)(Buffer *, const Sample *))
{
    Buffer summary = {};
    append(&summary, view->sample);
    put_paragraph(area, STYLE_PLAIN, buffer_string(&summary));
    buffer_free(&summary);
    take_line(area);
}
