// The users of the selected disk or interface: in the place of the screen's tasks, or on their own.
#pragma once

#include "ui/tui/pane/pane.h"

// While the keys are on a selected device, places its users. Returns false where the area is left
// for the tasks.
bool pane_place_users(Pane *pane, Plan *plan, Area area);
void pane_draw_users(const Pane *pane, const Scene *scene);

// Opens a view of those users, in which they can be selected. False where none are shown.
bool users_open(const Input *input);
