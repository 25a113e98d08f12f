// The last line: a message, an overlay's hint, or the tabs.
#pragma once

#include "ui/tui/dashboard.h"

// Leaves each pane's `tab` where it was drawn.
void draw_footer(Area line, Dashboard *dashboard);
// A click on one of its hints becomes that hint's key. Any other key stays as it is.
KeyPress footer_key_for(const Dashboard *dashboard, KeyPress key);
// "KEY what it does", with two spaces before the next.
void put_hint(Area *line, const char *hint);
