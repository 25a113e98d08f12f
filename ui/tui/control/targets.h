// The tasks that a change is for: the tagged ones, or else the selected one. They are fixed when
// the question is asked, so rows that move meanwhile change nothing.
#pragma once

#include "control/task_control.h"
#include "ui/tui/dashboard.h"

// False, with the reason on the last line, while nothing may be changed.
bool control_is_allowed(Dashboard *dashboard);

// False if nothing is tagged or selected. With `whole_processes`, a thread stands for its process.
bool targets_choose(Dashboard *dashboard, bool whole_processes);
void targets_choose_one(Dashboard *dashboard, const Reading *task, bool whole_processes);
// "sleep (812)" or "3 tagged tasks"; valid until the targets change.
const char *targets_title(const Dashboard *dashboard);

// Makes the change, and says how it went. `deed` is like "Sent TERM to".
void targets_change(Dashboard *dashboard, const Change *change, const char *deed);

// Tags the task, or takes its tag away.
void tags_toggle(Control *control, const Reading *task);
