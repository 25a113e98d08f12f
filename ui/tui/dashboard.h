// The dashboard's state, as views and actions see it.
#pragma once

#include "ui/tui/control/control.h"
#include "ui/tui/feeds/feed.h"
#include "ui/tui/pane/pane.h"

enum { MAX_OVERLAYS = 8 };

typedef struct Status {
    char text[512];
    Style style;
    int64_t until_nanoseconds;
} Status;

// A hint on the last line, whose keys can be clicked.
typedef struct DrawnHint {
    const char *text; // NULL for none
    Area area;
} DrawnHint;

struct Dashboard {
    Options options; // the command line's, as keys have changed them since
    Browse browse;
    Feed *feed;
    const Theme *theme;
    double usual_interval_seconds; // of the running machine, as it would be saved
    Control control;

    ARRAY_OF(Pane) panes;
    Pane *pane; // the one on show
    View *overlays[MAX_OVERLAYS];
    size_t overlay_count;

    KeyPress key; // the latest
    Status status;
    bool is_done;

    // Each frame starts these empty, and the views fill them in as they draw.
    Wants wants;
    Scroll *scroll;   // what the movement keys act on
    List *list;       // what the sort keys act on
    const char *hint; // in place of the tabs: "KEY what it does  KEY ..."
    DrawnHint footer_hint;
};

// Takes over the feed.
void dashboard_begin(Dashboard *dashboard, const Options *options, Feed *feed);
void dashboard_end(Dashboard *dashboard);

// Offers the key to the view on top, then to the feed, then to the common actions.
void dashboard_press(Dashboard *dashboard, KeyPress key);

// Closes every overlay. False if the dashboard has no such screen.
bool dashboard_show_screen(Dashboard *dashboard, const Screen *screen);

// The dashboard owns an overlay from here on. A view may close itself while it takes a key or
// input, if it then touches nothing of its own.
void dashboard_open_overlay(Dashboard *dashboard, View *view);
void dashboard_close_overlay(Dashboard *dashboard, View *view);
View *dashboard_top_view(Dashboard *dashboard);

// A message on the last line, until the next key or for a few seconds.
void dashboard_say(Dashboard *dashboard, Style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Draws an overlay's list, and gives it the keys.
void dashboard_draw_list(Dashboard *dashboard, List *list, Area area);

// The selected process or thread of the view on show, or NULL.
const Reading *dashboard_selected_task(const Dashboard *dashboard);
