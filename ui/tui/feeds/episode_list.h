// The list of the episodes in the ring or in a recording, from which the feed goes to one.
#pragma once

#include "ui/tui/feeds/live_parts.h"

void episode_list_open(LiveFeed *live, const Input *input);
