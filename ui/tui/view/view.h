// Something that is shown and takes keys: a screen, or an overlay on the stack above it.
// A view with state of its own has a View as its first member.
#pragma once

#include "ui/tui/view/action.h"

// Drawing gets its view as const, and no cast may undo that.
#pragma GCC diagnostic warning "-Wcast-qual"

typedef enum Placement {
    PLACE_BODY,   // hides the views below it
    PLACE_FOOTER, // gets the last line
} Placement;

// What the views on show ask for. Each update starts it afresh.
typedef struct Plan {
    const Scene *scene;
    Wants wants;
    Scroll *scroll;   // what the movement keys act on
    List *list;       // what the sort keys act on
    const char *hint; // in place of the tabs: "KEY what it does  KEY ..."
} Plan;

typedef struct View View;

struct View {
    Placement placement;
    // After every sample and key: finds its rows, lays itself out and scrolls. Readings that it
    // keeps are good until the next update.
    void (*update)(View *view, Plan *plan, Area area);
    // Paints what the update has left, on the same area. The members below it are optional.
    void (*draw)(const View *view, const Scene *scene, Area area);

    // The view on top is offered a key first: here, where true means taken, then in its actions.
    bool (*take_key)(View *view, const Input *input);
    const ActionGroup *actions;

    // For what an overlay needs even while another one hides it.
    void (*want)(const View *view, Wants *wants);

    // Frees the view. NULL calls free().
    void (*close)(View *view);

    // For a view that is about tasks: the one that keys act on, or NULL.
    const Reading *(*selected_task)(const View *view, const Sample *sample);
};

static inline void plan_give_keys(Plan *plan, List *list)
{
    plan->list = list;
    plan->scroll = &list->scroll;
}

// Updates the list from the scene's sample, and gives it the keys.
static inline void plan_place_list(Plan *plan, List *list, Area area)
{
    list_update(list, area, plan->scene->sample, &plan->wants);
    plan_give_keys(plan, list);
}
