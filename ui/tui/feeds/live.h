// The monitor's latest sample, or one from the past: from the ring, or from a recording.
#pragma once

#include "ui/monitor/monitor.h"
#include "ui/tui/feeds/feed.h"

extern const ActionGroup live_actions;

// The feed is over after `count` intervals, or with 0 never.
Feed *live_feed_open(const MonitorSettings *settings, const Wants *wants, uint64_t count,
                     Error *error);
