// A line of keys: "KEY what it does", with two spaces before the next.
#pragma once

#include "ui/tui/terminal/canvas.h"

void put_hint(Area *line, const char *hint);
