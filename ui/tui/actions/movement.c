#include "ui/tui/actions/groups.h"
#include "ui/tui/pane/pane.h"

static void move_lines(void *, const Input *input)
{
    if (input->scroll != NULL) {
        scroll_by(input->scroll, input->argument);
    }
}

static void move_pages(void *, const Input *input)
{
    if (input->scroll != NULL) {
        scroll_by(input->scroll, input->argument * MAX(1, input->scroll->page));
    }
}

static void move_to_end(void *, const Input *input)
{
    if (input->scroll != NULL) {
        scroll_to(input->scroll, input->argument * input->scroll->count);
    }
}

static void move_sideways(void *, const Input *input)
{
    if (input->list != NULL) {
        input->list->sideways = MAX(0, input->list->sideways + input->argument);
    }
}

static void switch_list(void *, const Input *input)
{
    Pane *pane = shown_pane(input);
    List *other = pane->is_on_devices ? &pane->tasks : &pane->devices;
    if (views_overlay_count(input->views) == 0 && other->query.table != NULL &&
        pane->scope.value == NULL) {
        pane->is_on_devices = !pane->is_on_devices;
        if (pane->is_on_devices && pane->kind->uses != NULL && !other->scroll.is_marked) {
            pane_select_busiest_device(pane);
        }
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
