// Tags on tasks, and the tasks that a question is about. It starts zeroed.
#pragma once

#include "base/key_map.h"
#include "control/task_control.h"
#include "model/sample.h"

typedef struct Target {
    TaskIdentity identity;
    char title[112];
    bool has_exited;
} Target;

typedef struct Control {
    KeyMap tags; // the task's table, by its key
    ARRAY_OF(Target) targets;
    char title[112]; // of them all: "sleep (812)" or "3 tagged tasks"
    ChangeKind asked;
    bool has_reniced; // so the nice value keeps its column, where the result can be seen
} Control;

void control_free(Control *control);

void tags_drop_the_exited(Control *control, const Sample *sample);
