#include "ui/tui/probes/probe_view.h"

extern const ProbeViewKind profile_view;
extern const ProbeViewKind run_queue_view;
extern const ProbeViewKind disk_latency_view;
extern const ProbeViewKind waits_view;
extern const ProbeViewKind thieves_view;
extern const ProbeViewKind timers_view;

static void show_profile(Dashboard *dashboard, const Action *)
{
    probe_view_open(dashboard, &profile_view);
}

static void show_latency(Dashboard *dashboard, const Action *)
{
    const bool is_on_disks = dashboard->pane->kind->screen == &disk_screen;
    probe_view_open(dashboard, is_on_disks ? &disk_latency_view : &run_queue_view);
}

static void show_waits(Dashboard *dashboard, const Action *)
{
    probe_view_open(dashboard, &waits_view);
}

static void show_thieves(Dashboard *dashboard, const Action *)
{
    probe_view_open(dashboard, &thieves_view);
}

static void show_timers(Dashboard *dashboard, const Action *)
{
    probe_view_open(dashboard, &timers_view);
}

static const Action actions[] = {
    {"profile", "F", "Flame graph of the task", show_profile},
    {"latency", "L", "Run-queue or disk latency", show_latency},
    {"waits", "B", "Where the task blocks", show_waits},
    {"thieves", "X", "Who takes the task's CPU", show_thieves},
    {"timers", "D", "Timers and their periods", show_timers},
};

const ActionGroup probe_actions = ACTION_GROUP("Probes", actions);
