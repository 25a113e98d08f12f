#include "ui/tui/dashboard.h"

#include "base/clock.h"
#include "tables/task.h"
#include "ui/tui/frame/footer.h"
#include "ui/tui/screens/registry.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t status_nanoseconds = 3 * NANOSECONDS_PER_SECOND;

void dashboard_begin(Dashboard *dashboard, const Options *options, Feed *feed)
{
    *dashboard = (Dashboard){.options = *options, .feed = feed};
    for (size_t index = 0; index < all_pane_kinds_count; index++) {
        ARRAY_PUSH(&dashboard->panes, pane_of_kind(all_pane_kinds[index]));
    }
    assert(dashboard->panes.count > 0);
    dashboard->pane = &dashboard->panes.items[0];
    dashboard_show_screen(dashboard, options->screen);
    // -o orders the first screen's tasks. Every other screen keeps to its own resource.
    dashboard->pane->tasks.chosen_order = options->orders[process_table.id];
    dashboard->options.orders[process_table.id] = (Order){};
}

static void close_overlays(Dashboard *dashboard)
{
    while (dashboard->overlay_count > 0) {
        dashboard_close_overlay(dashboard, dashboard_top_view(dashboard));
    }
}

void dashboard_end(Dashboard *dashboard)
{
    close_overlays(dashboard);
    for (size_t index = 0; index < dashboard->panes.count; index++) {
        pane_free(&dashboard->panes.items[index]);
    }
    free(dashboard->panes.items);
    control_free(&dashboard->control);
    browse_free(&dashboard->browse);
    dashboard->feed->close(dashboard->feed);
}

static const Action *find_action(Dashboard *dashboard, const char *key_name)
{
    const Action *action = action_for_key(dashboard_top_view(dashboard)->actions, key_name);
    if (action == NULL) {
        action = action_for_key(dashboard->feed->actions, key_name);
    }
    for (size_t index = 0; action == NULL && index < common_actions_count; index++) {
        action = action_for_key(common_actions[index], key_name);
    }
    return action;
}

void dashboard_press(Dashboard *dashboard, KeyPress key)
{
    if (key.name[0] == '\0' && key.character == 0) {
        return; // A button's release must not wipe out what its press had to say.
    }
    key = footer_key_for(dashboard, key);
    dashboard->key = key;
    dashboard->status.text[0] = '\0';
    View *view = dashboard_top_view(dashboard);
    if (view->take_key != NULL && view->take_key(view, dashboard, key)) {
        return;
    }
    const Action *action = find_action(dashboard, key.name);
    if (action != NULL) {
        action->run(dashboard, action);
    } else if (key.character != 0) {
        dashboard_say(dashboard, STYLE_FAINT, "That key does nothing here. ? lists the keys.");
    }
}

bool dashboard_show_screen(Dashboard *dashboard, const Screen *screen)
{
    for (size_t index = 0; index < dashboard->panes.count; index++) {
        if (dashboard->panes.items[index].kind->screen == screen) {
            close_overlays(dashboard);
            dashboard->pane = &dashboard->panes.items[index];
            return true;
        }
    }
    return false;
}

static void close_view(View *view)
{
    if (view->close != NULL) {
        view->close(view);
    } else {
        free(view);
    }
}

void dashboard_open_overlay(Dashboard *dashboard, View *view)
{
    if (dashboard->overlay_count == MAX_OVERLAYS) {
        dashboard_say(dashboard, STYLE_WARNING, "Too many views are open. Escape closes one.");
        close_view(view);
        return;
    }
    dashboard->overlays[dashboard->overlay_count++] = view;
}

void dashboard_close_overlay(Dashboard *dashboard, View *view)
{
    size_t kept = 0;
    for (size_t index = 0; index < dashboard->overlay_count; index++) {
        if (dashboard->overlays[index] != view) {
            dashboard->overlays[kept++] = dashboard->overlays[index];
        }
    }
    dashboard->overlay_count = kept;
    close_view(view);
}

View *dashboard_top_view(Dashboard *dashboard)
{
    const size_t count = dashboard->overlay_count;
    return count > 0 ? dashboard->overlays[count - 1] : &dashboard->pane->view;
}

void dashboard_say(Dashboard *dashboard, Style style, const char *format, ...)
{
    Status *status = &dashboard->status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->text, sizeof status->text, format, arguments);
    va_end(arguments);
    status->style = style;
    status->until_nanoseconds = clock_monotonic_nanoseconds() + status_nanoseconds;
}

void dashboard_draw_list(Dashboard *dashboard, List *list, Area area)
{
    list_draw(list, area, dashboard->feed->sample, &dashboard->wants);
    dashboard->list = list;
    dashboard->scroll = &list->scroll;
}

const Reading *dashboard_selected_task(const Dashboard *dashboard)
{
    for (size_t index = dashboard->overlay_count; index-- > 0;) {
        const View *view = dashboard->overlays[index];
        if (view->selected_task != NULL) {
            return view->selected_task(view, dashboard->feed->sample);
        }
    }
    const Pane *pane = dashboard->pane;
    return pane->is_on_devices ? NULL : list_selected(&pane->tasks, dashboard->feed->sample);
}
