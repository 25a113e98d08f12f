#include "ui/tui/probes/probe_view.h"

extern const ProbeViewKind profile_view;

static void show_profile(Dashboard *dashboard, const Action *action)
{
    (void)action;
    probe_view_open(dashboard, &profile_view);
}

static const Action actions[] = {
    {"profile", "F", "Flame graph of the task", show_profile},
};

const ActionGroup probe_actions = ACTION_GROUP("Probes", actions);
