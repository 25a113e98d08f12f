#include "ui/tui/terminal/mouse.h"

#include "ui/tui/dashboard.h"

enum { WHEEL_LINES = 3 };

// The list under the pointer, or NULL.
static List *pointed_list(Dashboard *dashboard)
{
    Pane *pane = dashboard->pane;
    const bool shows_pane = dashboard->overlay_count == 0;
    List *const lists[] = {dashboard->list, shows_pane ? &pane->tasks : NULL,
                           shows_pane ? &pane->devices : NULL};
    for (size_t index = 0; index < LENGTH_OF(lists); index++) {
        if (lists[index] != NULL && is_pointing_at(dashboard->key, lists[index]->area)) {
            return lists[index];
        }
    }
    return NULL;
}

static void click_title(List *list, int x)
{
    const Field *field = list_field_at(list, x);
    if (field == NULL || field->unit == UNIT_ROWS) {
        return;
    }
    const Order now = list->query.order;
    list_sort(list, field == now.field ? (Order){field, !now.ascending} : natural_order(field));
}

static void click_row(Dashboard *dashboard, List *list, int line)
{
    if (line >= list->scroll.count) {
        return;
    }
    if (list == dashboard->list && list->scroll.is_marked && list->scroll.cursor == line) {
        dashboard_press(dashboard, (KeyPress){"Enter"});
        return;
    }
    if (dashboard->overlay_count == 0) {
        dashboard->pane->is_on_devices = list == &dashboard->pane->devices;
    }
    scroll_to(&list->scroll, line);
}

static void click(Dashboard *dashboard, const Action *)
{
    const KeyPress key = dashboard->key;
    for (size_t index = 0; dashboard->hint == NULL && index < dashboard->panes.count; index++) {
        if (is_pointing_at(key, dashboard->panes.items[index].tab)) {
            dashboard_show_screen(dashboard, dashboard->panes.items[index].kind->screen);
            return;
        }
    }
    List *list = pointed_list(dashboard);
    if (list != NULL && key.y == list->area.y) {
        click_title(list, key.x);
    } else if (list != NULL) {
        click_row(dashboard, list, list->scroll.top + key.y - list->area.y - 1);
    }
}

// The wheel selects nothing, but takes a selection along.
static void turn_wheel(Dashboard *dashboard, const Action *action)
{
    List *list = pointed_list(dashboard);
    Scroll *scroll = list != NULL ? &list->scroll : dashboard->scroll;
    if (scroll != NULL && scroll->is_marked) {
        scroll_by(scroll, action->argument);
    } else if (scroll != NULL) {
        scroll->top += action->argument;
        scroll_fit(scroll, scroll->count, scroll->page);
    }
}

static const Action actions[] = {
    {"click", "Click", "Tab, title, row; again opens", click},
    {"wheel-up", "WheelUp", "Scroll up", turn_wheel, -WHEEL_LINES},
    {"wheel-down", "WheelDown", "Scroll down", turn_wheel, WHEEL_LINES},
};

const ActionGroup mouse_actions = ACTION_GROUP("Mouse", actions);
