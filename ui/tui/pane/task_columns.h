// The columns of a screen's tasks: its own, or those that the user chose.
#pragma once

#include "ui/tui/pane/pane.h"

// Replaces the fields of the pane's list of tasks, whose query must be set.
void task_columns_fill(Pane *pane, const Scene *scene, int width);
