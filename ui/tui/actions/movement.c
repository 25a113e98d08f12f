#include "ui/tui/dashboard.h"

static void move_lines(Dashboard *dashboard, const Action *action)
{
    if (dashboard->scroll != NULL) {
        scroll_by(dashboard->scroll, action->argument);
    }
}

static void move_pages(Dashboard *dashboard, const Action *action)
{
    if (dashboard->scroll != NULL) {
        scroll_by(dashboard->scroll, action->argument * MAX(1, dashboard->scroll->page));
    }
}

static void move_to_end(Dashboard *dashboard, const Action *action)
{
    if (dashboard->scroll != NULL) {
        scroll_to(dashboard->scroll, action->argument * dashboard->scroll->count);
    }
}

static void move_sideways(Dashboard *dashboard, const Action *action)
{
    if (dashboard->list != NULL) {
        dashboard->list->sideways = MAX(0, dashboard->list->sideways + action->argument);
    }
}

static void switch_list(Dashboard *dashboard, const Action *)
{
    Pane *pane = dashboard->pane;
    List *other = pane->is_on_devices ? &pane->tasks : &pane->devices;
    if (dashboard->overlay_count == 0 && other->query.table != NULL && pane->scope.value == NULL) {
        pane->is_on_devices = !pane->is_on_devices;
        scroll_by(&other->scroll, 0);
    }
}

static const Action actions[] = {
    {"up", "Up", "Previous row", move_lines, -1},
    {"down", "Down", "Next row", move_lines, 1},
    {"page-up", "PageUp", "Previous page", move_pages, -1},
    {"page-down", "PageDown", "Next page", move_pages, 1},
    {"first", "Home", "First row", move_to_end, 0},
    {"last", "End", "Last row", move_to_end, 1},
    {"right", "Shift-Right", "More of the command", move_sideways, 1},
    {"left", "Shift-Left", "Back to its start", move_sideways, -1},
    {"switch-list", "Tab", "Devices or tasks", switch_list},
};

const ActionGroup movement_actions = ACTION_GROUP("Moving", actions);
