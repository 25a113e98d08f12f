// What keys have made of the lists: the options, the filter and the search.
#pragma once

#include "ui/tui/pane/pane.h"

// One for the whole dashboard.
typedef struct Browse {
    Options options;      // the command line's, as keys have changed them since
    Filter *typed_filter; // the options point to it
    size_t fault_offset;  // in the last filter that was refused
    char *user_name;      // the options point to it
    char *search;
} Browse;

void browse_free(Browse *browse);

// One step back: out of a scope, or else the filter and the user, the selection, the groups.
void browse_go_back(Browse *browse, const Input *input);

void filter_ask(Browse *browse, const Input *input);
void search_ask(Browse *browse, const Input *input);
// 1 for the next match, -1 for the one before.
void search_again(Browse *browse, const Input *input, int step);

void sort_ask(Browse *browse, const Input *input);
void group_ask(Browse *browse, const Input *input);
void user_ask(Browse *browse, const Input *input);
void columns_ask(Browse *browse, const Input *input);
