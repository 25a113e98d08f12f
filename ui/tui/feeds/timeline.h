// Where in the past the screen is: load, findings and a cursor over a stretch of time.
#pragma once

#include "ui/tui/feeds/player.h"
#include "ui/tui/terminal/canvas.h"

// Takes its lines from the bottom of `body`. `hint` is "KEY what it does  KEY ...", and shows
// while there is no notice.
void draw_timeline(Area *body, const Player *player, const char *notice, const char *hint);
