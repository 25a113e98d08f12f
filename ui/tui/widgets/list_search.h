// For list.c: the search that list_seek asked for.
#pragma once

#include "ui/tui/widgets/list.h"

// The selection must hold every row. Returns the match, which a fold may hide, or NULL.
const Reading *list_run_search(List *list);
