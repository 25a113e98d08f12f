// What keys do. An action is declared once, and its key, the help screen and the manual follow.
#pragma once

#include "ui/tui/terminal/terminal.h"
#include "ui/tui/view/scene.h"
#include "ui/tui/view/status.h"
#include "ui/tui/widgets/list.h"

typedef struct ViewStack ViewStack;

// A key, and what any handler may act on.
typedef struct Input {
    KeyPress key;
    int argument; // the action's
    const Scene *scene;
    ViewStack *views;
    Status *status;
    Scroll *scroll; // these two have the keys, and may be NULL
    List *list;
} Input;

typedef struct Action {
    const char *name;
    const char *keys; // names of KeyPress or ranges such as 1-9, with spaces between
    const char *help;
    // `state` is that of the group's owner: a view, the feed, or what keys.c binds it to.
    void (*run)(void *state, const Input *input);
    int argument; // for a handler that serves several actions
} Action;

typedef struct ActionGroup {
    const char *title;
    const Action *actions;
    size_t count;
} ActionGroup;

#define ACTION_GROUP(title, actions) {title, actions, LENGTH_OF(actions)}

// NULL when the group, which may be NULL too, has no action for the key.
const Action *action_for_key(const ActionGroup *group, const char *key_name);
// The same by its name.
const Action *action_named(const ActionGroup *group, const char *name);
