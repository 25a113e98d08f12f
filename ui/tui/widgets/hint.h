// A line of keys: "KEY what it does", with two spaces before the next.
#pragma once

#include "ui/tui/terminal/canvas.h"

void put_hint(Area *line, const char *hint);
// At the right edge, and whole or not at all.
void put_hint_right(Area *line, const char *hint);
