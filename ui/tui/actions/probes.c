#include "ui/tui/probes/probe_view.h"

extern const ProbeViewKind profile_view;
extern const ProbeViewKind run_queue_view;
extern const ProbeViewKind disk_latency_view;

static void show_profile(Dashboard *dashboard, const Action *action)
{
    (void)action;
    probe_view_open(dashboard, &profile_view);
}

static void show_latency(Dashboard *dashboard, const Action *action)
{
    (void)action;
    const bool is_on_disks = dashboard->pane->kind->screen == &disk_screen;
    probe_view_open(dashboard, is_on_disks ? &disk_latency_view : &run_queue_view);
}

static const Action actions[] = {
    {"profile", "F", "Flame graph of the task", show_profile},
    {"latency", "L", "Run-queue or disk latency", show_latency},
};

const ActionGroup probe_actions = ACTION_GROUP("Probes", actions);
