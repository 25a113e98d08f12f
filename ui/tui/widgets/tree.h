// The lines that lead to a row of a tree.
#pragma once

#include "model/tree.h"
#include "ui/tui/canvas.h"

// A NULL branch has none.
void put_branches(Area *line, const Branch *branch);
