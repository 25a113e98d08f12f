// What keys do. An action is declared once, and its key, the help screen and the manual follow.
#pragma once

#include "base/allocate.h"

typedef struct Dashboard Dashboard;

typedef struct Action {
    const char *name;
    const char *keys; // names of KeyPress or ranges such as 1-9, with spaces between
    const char *help;
    void (*run)(Dashboard *dashboard, const struct Action *action);
    int argument; // for a handler that serves several actions
} Action;

typedef struct ActionGroup {
    const char *title;
    const Action *actions;
    size_t count;
} ActionGroup;

#define ACTION_GROUP(title, actions) {title, actions, LENGTH_OF(actions)}

// The groups that work on every screen, in the order of the help. Views and feeds add their own.
extern const ActionGroup *const common_actions[];
extern const size_t common_actions_count;

// NULL when the group, which may be NULL too, has no action for the key.
const Action *action_for_key(const ActionGroup *group, const char *key_name);

// For the manual: the common groups, the live feed's and the screens' own, from 0, and then NULL.
const ActionGroup *action_group_at(size_t index);
