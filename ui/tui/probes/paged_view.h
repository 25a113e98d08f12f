// A live view with pages, which Tab turns: lists, and last a flame graph.
#pragma once

#include "ui/tui/probes/flame_view.h"

typedef struct PagedView {
    FlameView flame;
    size_t page;
    Area details; // of the chosen row
} PagedView;

// A key of the view itself, because the pages have different actions.
bool paged_view_take_key(View *base, const Input *input);

// `list` is that of the page, and is left alone on the last.
void paged_view_place(PagedView *view, List *list, const Field *sorted_by, Plan *plan, Area area);
// Returns the row whose details are to be shown: the selected one, the first, or NULL.
const Reading *paged_view_draw(const PagedView *view, const List *list, const Scene *scene,
                               Area heading);
