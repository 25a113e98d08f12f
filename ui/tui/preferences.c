#include "ui/tui/preferences.h"

#include "ui/tui/pane/pane.h"

#include <stdlib.h>

void options_take_settings(Options *options, const Settings *settings)
{
    if (!options->has_interval) {
        options->sampler.interval_seconds = settings->interval_seconds;
    }
    if (options->screen == NULL) {
        options->screen = options->shows_each_cpu ? &cpu_screen : settings->screen;
    }
    options->shows_threads |= settings->shows_threads;
    options->hides_idle_tasks |= settings->hides_idle_tasks;
    options->hides_kernel_threads = settings->hides_kernel_threads;
    options->shows_command_line |= settings->shows_command_line;
    options->shows_tree |= settings->shows_tree && options->group_by == NULL;
    options->ignores_mouse |= !settings->uses_mouse;
}

void screens_take_settings(ViewStack *views, const Settings *settings)
{
    for (size_t index = 0; all_screens[index] != NULL; index++) {
        Pane *pane = pane_of_screen(views, all_screens[index]);
        const ScreenSettings *screen = &settings->screens[index];
        pane->columns = screen->columns;
        if (pane->tasks.chosen_order.field == NULL) {
            pane->tasks.chosen_order = screen->order;
        }
    }
}

void preferences_save(const Input *input, double interval_seconds)
{
    const Options *options = input->scene->options;
    Settings settings = {
        .theme = input->scene->theme,
        .interval_seconds = interval_seconds,
        .uses_mouse = !options->ignores_mouse,
        .shows_threads = options->shows_threads,
        .hides_idle_tasks = options->hides_idle_tasks,
        .hides_kernel_threads = options->hides_kernel_threads,
        .shows_command_line = options->shows_command_line,
        .shows_tree = options->shows_tree,
    };
    for (size_t index = 0; all_screens[index] != NULL; index++) {
        const Pane *pane = pane_of_screen(input->views, all_screens[index]);
        settings.screens[index] = (ScreenSettings){pane->columns, pane->tasks.chosen_order};
    }
    Error error;
    if (settings_save(&settings, &error)) {
        char *path = settings_path();
        status_say(input->status, STYLE_PLAIN, "Settings saved in %s", path);
        free(path);
    } else {
        status_say(input->status, STYLE_WARNING, "Not saved: %s", error.message);
    }
}
