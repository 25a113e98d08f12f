// Tags on tasks, and the tasks that a question is about. It starts zeroed.
#pragma once

#include "control/task_control.h"
#include "ui/tui/widgets/list.h"

typedef struct Target {
    TaskIdentity identity;
    char title[112];
    bool has_exited;
} Target;

typedef struct Control {
    KeyMap tags; // the task's table, by its key
    ARRAY_OF(Target) targets;
    char title[112]; // of them all
    ChangeKind asked;
    bool has_reniced; // so the nice value keeps its column, where the result can be seen
} Control;

void control_free(Control *control);

void tags_drop_the_exited(Control *control, const Sample *sample);
// Marks the tagged rows of a list that has just been drawn.
void draw_tags(const Control *control, const List *list);
