// The first line: the machine, its load, and the time of the sample.
#pragma once

#include "ui/tui/feeds/feed.h"

void draw_header(Area line, const Feed *feed);
