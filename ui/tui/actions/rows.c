#include "ui/tui/actions/groups.h"
#include "ui/tui/pane/pane.h"

static void toggle(const Input *input, bool *setting, const char *when_on, const char *when_off)
{
    *setting = !*setting;
    status_say(input->status, STYLE_PLAIN, "%s", *setting ? when_on : when_off);
}

static void toggle_threads(void *state, const Input *input)
{
    Options *options = state;
    if (views_shown_screen(input->views)->lists_threads) {
        status_say(input->status, STYLE_PLAIN, "This screen always lists threads.");
        return;
    }
    if (needs_tasks(input)) {
        toggle(input, &options->shows_threads, "Listing threads.", "Listing processes.");
    }
}

static void toggle_idle_tasks(void *state, const Input *input)
{
    Options *options = state;
    if (needs_tasks(input)) {
        toggle(input, &options->hides_idle_tasks, "Idle tasks are hidden.",
               "Idle tasks are shown.");
    }
}

static void toggle_kernel_threads(void *state, const Input *input)
{
    Options *options = state;
    if (needs_tasks(input)) {
        toggle(input, &options->hides_kernel_threads, "Kernel threads are hidden.",
               "Kernel threads are shown.");
    }
}

static void toggle_command_line(void *state, const Input *input)
{
    Options *options = state;
    if (needs_tasks(input)) {
        options->shows_command_line = !options->shows_command_line;
    }
}

static void toggle_unused_devices(void *state, const Input *input)
{
    Options *options = state;
    toggle(input, &options->shows_idle_devices, "Unused devices are shown.",
           "Unused devices are hidden.");
}

static const Action actions[] = {
    {"threads", "H", "Threads or processes", toggle_threads},
    {"idle-tasks", "i", "Hide or show idle tasks", toggle_idle_tasks},
    {"kernel-threads", "K", "Kernel threads or none", toggle_kernel_threads},
    {"command-line", "c", "Command lines or names", toggle_command_line},
    {"all-devices", "A", "Unused devices too", toggle_unused_devices},
};

const ActionGroup row_actions = ACTION_GROUP("Rows", actions);
