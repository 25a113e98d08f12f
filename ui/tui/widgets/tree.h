// The lines that lead to a row of a tree.
#pragma once

#include "query/tree.h"
#include "ui/tui/terminal/canvas.h"

// A NULL branch has none. The deeper the deepest row on the page, the narrower each level.
void put_branches(Area *line, const Branch *branch, uint32_t deepest);
