// What keys have made of the lists, beyond what the options can say.
#pragma once

#include "ui/options/options.h"
#include "ui/tui/actions/actions.h"
#include "ui/tui/widgets/list.h"

// The tasks of one CPU, cgroup or group, to which Enter has narrowed a screen.
typedef struct Scope {
    char *value;        // as text; NULL while there is no scope
    const Field *field; // of the tasks
    Key key;            // of their group
    bool is_of_device;  // a cgroup includes those below it; the tasks fill the screen

    // The list of tasks as it was, to go back to.
    Scroll scroll;
    Key selected;
    const TableType *selected_table;
} Scope;

// One for the whole dashboard. It starts zeroed.
typedef struct Browse {
    Filter *typed_filter; // the options point to it
    size_t fault_offset;  // in the last filter that was refused
    char *user_name;      // the options point to it
    char *search;
} Browse;

void browse_free(Browse *browse);

// Whether the screen's tasks are on show. If not, it says so: no key changes a hidden list.
bool needs_tasks(Dashboard *dashboard);

// One step back: out of a scope, or else the filter and the user, the selection, the groups.
void browse_go_back(Dashboard *dashboard);

// Whether a filter or a user narrows the rows.
bool is_filtered(const Options *options);

void filter_ask(Dashboard *dashboard);
void search_ask(Dashboard *dashboard);
// 1 for the next match, -1 for the one before.
void search_again(Dashboard *dashboard, int step);

void sort_ask(Dashboard *dashboard);
void group_ask(Dashboard *dashboard);
void user_ask(Dashboard *dashboard);
void columns_ask(Dashboard *dashboard);
