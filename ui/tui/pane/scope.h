// From a CPU, cgroup or group to its tasks, and back.
#pragma once

#include "ui/tui/pane/pane.h"

// Narrows the screen to the tasks of the list's selected row. False if that is no such row.
bool scope_enter(Pane *pane, const List *list);
// False if there was no scope.
bool scope_leave(Pane *pane);

// Tests for a query, whose contexts are a Scope and the path of a cgroup.
bool task_is_in_scope(const Reading *task, const void *context);
bool task_is_in_cgroup(const Reading *task, const void *path);

// Whether a filter or a user narrows the rows.
bool is_filtered(const Options *options);
