// The inside of the feed, for the keys that move it in time.
#pragma once

#include "ui/tui/feeds/episode_scan.h"
#include "ui/tui/feeds/live.h"
#include "ui/tui/feeds/player.h"

// The machine and a pipe have a present, and a ring to rewind in. A recording has only a player.
typedef struct LiveFeed {
    Feed feed;
    Monitor *present;
    const Sample *latest; // the present's
    Ring *ring;
    Store *ring_view;
    Player *player;        // NULL while the present is on show
    EpisodeScan *episodes; // may be NULL, unless a list is open
    size_t episode_lists;  // that are open; without one the scan rests

    bool is_sysroot;
    TableSet lasting_tables; // sysroots are read once, so no screen can ask for more later
    double interval_seconds;
    uint64_t intervals_seen;
    uint64_t intervals_wanted;
    bool follows;   // a recording's end is not the end of the count
    bool is_paused; // the present stands still
    bool has_ended;
    bool has_stopped; // the service should be adding to this recording, and is not
    bool has_advanced;
} LiveFeed;

// The player, which is first made at the sample on show if there is none.
Player *live_feed_player(LiveFeed *live);
// Shows the present again or, in a recording, follows its end.
void live_feed_go_to_now(LiveFeed *live);
