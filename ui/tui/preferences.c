#include "ui/tui/preferences.h"

#include <stdlib.h>

void options_take_settings(Options *options, const Settings *settings)
{
    if (!options->has_interval) {
        options->sampler.interval_seconds = settings->interval_seconds;
    }
    options->screen = options->screen != NULL ? options->screen : settings->screen;
    options->shows_threads |= settings->shows_threads;
    options->hides_idle_tasks |= settings->hides_idle_tasks;
    options->hides_kernel_threads = settings->hides_kernel_threads;
    options->shows_command_line |= settings->shows_command_line;
    options->shows_tree |= settings->shows_tree && options->group_by == NULL;
    options->ignores_mouse |= !settings->uses_mouse;
}

static size_t screen_index(const Pane *pane)
{
    size_t index = 0;
    while (all_screens[index] != pane->kind->screen) {
        index++;
    }
    return index;
}

void dashboard_take_settings(Dashboard *dashboard, const Settings *settings)
{
    for (size_t index = 0; index < dashboard->panes.count; index++) {
        Pane *pane = &dashboard->panes.items[index];
        const ScreenSettings *screen = &settings->screens[screen_index(pane)];
        pane->columns = screen->columns;
        if (pane->tasks.chosen_order.field == NULL) {
            pane->tasks.chosen_order = screen->order;
        }
    }
}

void save_settings(Dashboard *dashboard, const Action *)
{
    const Options *options = &dashboard->options;
    Settings settings = {
        .theme = dashboard->theme,
        .interval_seconds = dashboard->usual_interval_seconds,
        .uses_mouse = !options->ignores_mouse,
        .shows_threads = options->shows_threads,
        .hides_idle_tasks = options->hides_idle_tasks,
        .hides_kernel_threads = options->hides_kernel_threads,
        .shows_command_line = options->shows_command_line,
        .shows_tree = options->shows_tree,
    };
    for (size_t index = 0; index < dashboard->panes.count; index++) {
        const Pane *pane = &dashboard->panes.items[index];
        settings.screens[screen_index(pane)] =
            (ScreenSettings){pane->columns, pane->tasks.chosen_order};
    }
    Error error;
    if (settings_save(&settings, &error)) {
        char *path = settings_path();
        dashboard_say(dashboard, STYLE_PLAIN, "Settings saved in %s", path);
        free(path);
    } else {
        dashboard_say(dashboard, STYLE_WARNING, "Not saved: %s", error.message);
    }
}
