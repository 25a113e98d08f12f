// The thin line that opens a part of a screen: "- Title ------------ remark -".
#pragma once

#include "ui/tui/terminal/canvas.h"

// Draws the whole line, and returns the part of it that words may go on.
Area draw_rule(Area line);
// Clears a gap on the rule for so many columns, at the left or right of what is left. It is empty
// where they do not fit at the right, and shorter at the left.
Area take_rule_left(Area *rule, int columns);
Area take_rule_right(Area *rule, int columns);

// An empty text leaves the rule as it is.
void put_rule_title(Area *rule, Style style, const char *text);
void put_rule_remark(Area *rule, const char *text);
// As put_hint.
void put_rule_hint(Area *rule, const char *hint);
