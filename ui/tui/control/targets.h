// The tasks that a change is for: the tagged ones, or else the selected one. They are fixed when
// the question is asked, so rows that move meanwhile change nothing.
#pragma once

#include "ui/tui/control/control.h"
#include "ui/tui/view/stack.h"

// False, with the reason on the last line, while nothing may be changed.
bool control_is_allowed(const Input *input);

// False if nothing is tagged or selected. With `whole_processes`, a thread stands for its process.
bool targets_choose(Control *control, const Input *input, bool whole_processes);
void targets_choose_one(Control *control, const Reading *task, bool whole_processes);

// Makes the change, and says how it went. `deed` is like "Sent TERM to".
void targets_change(Control *control, const Input *input, const Change *change,
                    const char *summary);

// Tags the task, or takes its tag away.
void tags_toggle(Control *control, const Reading *task);
