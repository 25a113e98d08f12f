#include "ui/tui/dashboard.h"

static void toggle(Dashboard *dashboard, bool *setting, const char *when_on, const char *when_off)
{
    *setting = !*setting;
    dashboard_say(dashboard, STYLE_PLAIN, "%s", *setting ? when_on : when_off);
}

static void toggle_threads(Dashboard *dashboard, const Action *)
{
    if (dashboard->pane->kind->screen->lists_threads) {
        dashboard_say(dashboard, STYLE_PLAIN, "This screen always lists threads.");
        return;
    }
    if (needs_tasks(dashboard)) {
        toggle(dashboard, &dashboard->options.shows_threads, "Listing threads.",
               "Listing processes.");
    }
}

static void toggle_idle_tasks(Dashboard *dashboard, const Action *)
{
    if (needs_tasks(dashboard)) {
        toggle(dashboard, &dashboard->options.hides_idle_tasks, "Idle tasks are hidden.",
               "Idle tasks are shown.");
    }
}

static void toggle_kernel_threads(Dashboard *dashboard, const Action *)
{
    if (needs_tasks(dashboard)) {
        toggle(dashboard, &dashboard->options.hides_kernel_threads, "Kernel threads are hidden.",
               "Kernel threads are shown.");
    }
}

static void toggle_command_line(Dashboard *dashboard, const Action *)
{
    if (needs_tasks(dashboard)) {
        dashboard->options.shows_command_line = !dashboard->options.shows_command_line;
    }
}

static void toggle_unused_devices(Dashboard *dashboard, const Action *)
{
    toggle(dashboard, &dashboard->options.shows_idle_devices, "Unused devices are shown.",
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
