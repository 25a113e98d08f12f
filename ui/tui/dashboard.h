// The parts of the dashboard, put together. Only the files of this folder know it.
#pragma once

#include "ui/tui/browse/browse.h"
#include "ui/tui/control/control.h"
#include "ui/tui/feeds/feed.h"
#include "ui/tui/frame/footer.h"

typedef struct Dashboard {
    Feed *feed;
    ViewStack *views;
    Browse browse;
    Control control;
    Status status;
    const Theme *theme;
    double usual_interval_seconds; // of the running machine, unless a key has set another
    KeyPress implied_key;          // that a click has just stood for
    bool is_done;

    // As last updated.
    Scene scene;
    Plan plan;
    Area header, verdict, memory_lines, timeline, body, last_line;
    Footer footer;
} Dashboard;

// Takes over the feed.
void dashboard_begin(Dashboard *dashboard, const Options *options, Feed *feed);
void dashboard_end(Dashboard *dashboard);

// Follows every sample and key: lays out `area`, and has the views on show update themselves.
void dashboard_update(Dashboard *dashboard, Area area);
void dashboard_draw(const Dashboard *dashboard);

// Offers the key to the view on top, then to the feed, then to the common actions. The dashboard
// must have been updated since the last one.
void dashboard_press(Dashboard *dashboard, KeyPress key);
