#include "ui/tui/probes/list_view.h"

static void go_back(void *state, const Input *input)
{
    overlay_close(input, state);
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

void probe_list_place(List *list, const ProbeView *view, Plan *plan, Area area)
{
    shown_remove_unknown_lines(&list->fields, view->sample);
    list_update(list, area, view->sample, &(Wants){});
    plan_give_keys(plan, list);
}

void probe_place_summary(ProbeView *view, Area *area)
{
    view->summary_area = take_paragraph(area, buffer_string(&view->summary));
    take_line(area);
}
