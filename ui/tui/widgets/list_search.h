// For list.c: the search that list_seek asked for.
#pragma once

#include "ui/tui/widgets/list.h"

// The selection must hold every row. Moves the cursor to the match, if there is one.
void list_run_search(List *list);
