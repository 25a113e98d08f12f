#include "ui/tui/pane/pane.h"

#include "ui/tui/browse/scope.h"

static void draw_pane(View *view, Dashboard *dashboard, Area area)
{
    Pane *pane = (Pane *)view;
    pane->devices.area = pane->tasks.area = (Area){}; // The mouse finds only what is drawn.
    if (pane->scope.is_of_device) {
        pane_draw_tasks(pane, dashboard, area);
    } else {
        pane->kind->draw(pane, dashboard, area);
    }
}

Pane pane_of_kind(const PaneKind *kind)
{
    return (Pane){.view = {.draw = draw_pane, .actions = kind->actions},
                  .kind = kind,
                  .is_on_devices = kind->starts_on_devices};
}

void pane_free(Pane *pane)
{
    scope_leave(pane);
    list_free(&pane->devices);
    list_free(&pane->tasks);
    if (pane->state != NULL && pane->kind->free_state != NULL) {
        pane->kind->free_state(pane->state);
    }
}

void pane_draw_list(Pane *pane, Dashboard *dashboard, List *list, Area area)
{
    list->is_waiting = (list == &pane->devices) != pane->is_on_devices;
    list_draw(list, area, dashboard->feed->sample, &dashboard->wants);
    draw_tags(&dashboard->control, list);
    if (!list->is_waiting) {
        dashboard->list = list;
        dashboard->scroll = &list->scroll;
    }
}
