#include "ui/tui/pane/pane.h"

#include "ui/tui/pane/scope.h"
#include "ui/tui/pane/users.h"

#include <stdlib.h>

// An update follows every key and every sample. So if the list was part of the last one, and has
// been moved in since, its rows are still the same.
static void hide_until_placed(List *list)
{
    list->has_only_scrolled = list->scroll.has_moved && !area_is_empty(list->area);
    list->area = (Area){};
}

static void update(View *view, Plan *plan, Area area)
{
    Pane *pane = (Pane *)view;
    pane->layout = (PaneLayout){};
    pane->graphs.count = 0;
    pane->lists_only_notable = false;
    hide_until_placed(&pane->devices);
    hide_until_placed(&pane->tasks);
    if (pane->scope.is_of_device) {
        pane_place_tasks(pane, plan, area);
    } else {
        pane->kind->update(pane, plan, area);
    }
}

static void draw(const View *view, const Scene *scene, Area)
{
    const Pane *pane = (const Pane *)view;
    if (!pane->scope.is_of_device && pane->kind->draw != NULL) {
        pane->kind->draw(pane, scene);
    }
    draw_graphs(&pane->graphs, scene->window);
    draw_figures(&pane->layout.figures, scene->sample);
    pane_draw_devices(pane);
    pane_draw_tasks(pane, scene);
    pane_draw_users(pane, scene);
}

static const Reading *task_at_cursor(const View *view, const Sample *sample)
{
    const Pane *pane = (const Pane *)view;
    return pane->is_on_devices ? NULL : list_selected(&pane->tasks, sample);
}

static void close_pane(View *view)
{
    Pane *pane = (Pane *)view;
    scope_leave(pane);
    list_free(&pane->devices);
    list_free(&pane->tasks);
    use_list_free(&pane->users);
    if (pane->kind->free_members != NULL) {
        pane->kind->free_members(pane);
    }
    free(pane);
}

Pane *pane_new(const PaneKind *kind)
{
    Pane *pane = allocate_zeroed(1, MAX(kind->bytes, sizeof *pane));
    pane->view = (View){PLACE_BODY,
                        update,
                        draw,
                        .actions = kind->actions,
                        .close = close_pane,
                        .selected_task = task_at_cursor};
    pane->kind = kind;
    pane->is_on_devices = kind->starts_on_devices;
    return pane;
}

Pane *pane_of_screen(ViewStack *views, const Screen *screen)
{
    return (Pane *)views_of_screen(views, screen);
}

Pane *shown_pane(const Input *input)
{
    return pane_of_screen(input->views, views_shown_screen(input->views));
}

bool shows_tasks(const Input *input)
{
    return views_overlay_count(input->views) == 0 &&
           views_shown_screen(input->views)->task_order != NULL &&
           area_is_empty(shown_pane(input)->layout.users_title);
}

bool needs_tasks(const Input *input)
{
    if (!shows_tasks(input)) {
        status_say(input->status, STYLE_FAINT, "That key acts on a screen's list of tasks.");
    }
    return shows_tasks(input);
}

void pane_place_list(Pane *pane, Plan *plan, List *list, Area area)
{
    list->is_waiting = (list == &pane->devices) != pane->is_on_devices;
    list_update(list, area, plan->scene->sample, &plan->wants);
    if (!list->is_waiting) {
        plan_give_keys(plan, list);
    }
}
