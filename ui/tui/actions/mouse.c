#include "ui/tui/terminal/mouse.h"

#include "ui/tui/actions/groups.h"
#include "ui/tui/pane/pane.h"

enum { WHEEL_LINES = 3 };

// The list under the pointer, or NULL.
static List *pointed_list(const Input *input)
{
    Pane *pane = shown_pane(input);
    const bool shows_pane = views_overlay_count(input->views) == 0;
    List *const lists[] = {input->list, shows_pane ? &pane->tasks : NULL,
                           shows_pane ? &pane->devices : NULL};
    for (size_t index = 0; index < LENGTH_OF(lists); index++) {
        if (lists[index] != NULL && is_pointing_at(input->key, lists[index]->area)) {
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

// Returns whether it was the selected row.
static bool click_row(const Input *input, List *list, int line)
{
    if (line >= list->scroll.count) {
        return false;
    }
    if (list == input->list && list->scroll.is_marked && list->scroll.cursor == line) {
        return true;
    }
    if (views_overlay_count(input->views) == 0) {
        shown_pane(input)->is_on_devices = list == &shown_pane(input)->devices;
    }
    scroll_to(&list->scroll, line);
    return false;
}

static void click(void *state, const Input *input)
{
    KeyPress *implied_key = state;
    const KeyPress key = input->key;
    List *list = pointed_list(input);
    if (list != NULL && key.y == list->area.y) {
        click_title(list, key.x);
    } else if (list != NULL &&
               click_row(input, list, list->scroll.top + key.y - list->area.y - 1)) {
        *implied_key = (KeyPress){"Enter"};
    }
}

// The wheel selects nothing, but takes a selection along.
static void turn_wheel(void *, const Input *input)
{
    List *list = pointed_list(input);
    Scroll *scroll = list != NULL ? &list->scroll : input->scroll;
    if (scroll != NULL && scroll->is_marked) {
        scroll_by(scroll, input->argument);
    } else if (scroll != NULL) {
        scroll->top += input->argument;
        scroll_fit(scroll, scroll->count, scroll->page);
    }
}

static const Action actions[] = {
    {"click", "Click", "Tab, title, row; again opens", click},
    {"wheel-up", "WheelUp", "Scroll up", turn_wheel, -WHEEL_LINES},
    {"wheel-down", "WheelDown", "Scroll down", turn_wheel, WHEEL_LINES},
};

const ActionGroup mouse_actions = ACTION_GROUP("Mouse", actions);
