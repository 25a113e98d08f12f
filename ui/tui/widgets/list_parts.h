// What the files of the list share.
#pragma once

#include "ui/tui/widgets/list.h"

enum { SIDEWAYS_STEP_COLUMNS = 16 };

// Runs the query and any search, and keeps the selection on its row.
void list_find_rows(List *list, const Sample *sample, int page);
int list_lines_shown(const List *list);
// What the picture takes from the columns.
int list_picture_room(const List *list);

// The search that list_seek asked for. The selection must hold every row. Returns the match, which
// a fold may hide, or NULL.
const Reading *list_run_search(List *list);
