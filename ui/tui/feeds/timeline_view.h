// Where in the past the screen is: load, findings and a cursor over a stretch of time.
#pragma once

#include "ui/tui/feeds/player.h"
#include "ui/tui/terminal/canvas.h"

// Its lines, from the bottom of `body`.
Area take_timeline(Area *body, bool has_notice);
// `hint` is "KEY what it does  KEY ...", and shows while there is no notice.
void draw_timeline(Area area, const Player *player, const char *notice, const char *hint);
