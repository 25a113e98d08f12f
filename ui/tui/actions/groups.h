// The keys that work on every screen, by the state that their handlers expect.
#pragma once

#include "ui/tui/view/action.h"

// A Browse.
extern const ActionGroup searching_actions;
extern const ActionGroup arranging_actions;
extern const ActionGroup sort_actions;
// A Control.
extern const ActionGroup control_actions;
// The Options.
extern const ActionGroup row_actions;
// A KeyPress, where a click leaves the key that it stands for.
extern const ActionGroup mouse_actions;
// None.
extern const ActionGroup probe_actions;
extern const ActionGroup movement_actions;
