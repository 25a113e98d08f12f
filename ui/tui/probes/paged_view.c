#include "ui/tui/probes/paged_view.h"

#include "ui/tui/probes/list_view.h"

static bool shows_flames(const PagedView *view)
{
    return view->flame.probe.kind->pages[view->page + 1] == NULL;
}

bool paged_view_take_key(View *base, const Input *input)
{
    const KeyPress key = input->key;
    PagedView *view = (PagedView *)base;
    if (strcmp(key.name, "Tab") != 0) {
        return false;
    }
    view->page = shows_flames(view) ? 0 : view->page + 1;
    base->actions = shows_flames(view) ? &flame_actions : &probe_list_actions;
    return true;
}

void paged_view_place(PagedView *view, List *list, const Field *sorted_by, Plan *plan, Area area)
{
    if (shows_flames(view)) {
        plan->hint = "Tab page  " FLAME_HINT;
        flame_view_place(&view->flame, area);
        return;
    }
    probe_list_prepare(list, sorted_by);
    probe_list_place(list, &view->flame.probe, plan, take_top(&area, area.height * 3 / 4));
    take_line(&area);
    view->details = area;
}

const Reading *paged_view_draw(const PagedView *view, const List *list, const Scene *scene,
                               Area heading)
{
    const char *const *titles = view->flame.probe.kind->pages;
    for (size_t page = 0; titles[page] != NULL; page++) {
        put_text(&heading, page == view->page ? STYLE_SELECTED : STYLE_FAINT, titles[page]);
    }
    if (shows_flames(view)) {
        flame_view_draw(&view->flame, scene);
        return NULL;
    }
    list_draw(list);
    const Reading *row = list_selected(list, view->flame.probe.sample);
    return row != NULL || list->selection.rows.count == 0 ? row : list->selection.rows.items[0];
}
