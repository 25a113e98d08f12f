#include "ui/tui/feeds/live.h"

#include "ui/options/groups.h"
#include "ui/tui/dashboard.h"
#include "ui/tui/overlays/prompt.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct LiveFeed {
    Feed feed;
    Monitor *monitor;
    double interval_seconds;
    uint64_t intervals_seen;
    uint64_t intervals_wanted;
    bool is_paused;
    bool has_ended;
} LiveFeed;

static int descriptor(Feed *feed)
{
    const LiveFeed *live = (LiveFeed *)feed;
    return live->is_paused || live->has_ended ? -1 : monitor_descriptor(live->monitor);
}

static bool advance(Feed *feed)
{
    LiveFeed *live = (LiveFeed *)feed;
    for (const Sample *sample; (sample = monitor_advance(live->monitor)) != NULL;) {
        feed->sample = sample;
        live->intervals_seen += sample_has_interval(sample);
    }
    feed->is_over = live->intervals_wanted > 0 && live->intervals_seen >= live->intervals_wanted;
    feed->window = monitor_window(live->monitor);
    live->has_ended = monitor_has_ended(live->monitor);
    return true;
}

static void want(Feed *feed, const Wants *wants)
{
    monitor_want(((LiveFeed *)feed)->monitor, wants);
}

static void draw_state(Feed *feed, Area *line)
{
    const LiveFeed *live = (LiveFeed *)feed;
    if (live->is_paused) {
        put_right(line, STYLE_WARNING, "paused");
    } else if (!feed->is_this_machine) {
        put_right(line, STYLE_FAINT, "sysroot");
    } else {
        char state[32];
        snprintf(state, sizeof state, "live %gs", live->interval_seconds);
        put_right(line, STYLE_FAINT, state);
    }
}

static void close_feed(Feed *feed)
{
    monitor_close(((LiveFeed *)feed)->monitor);
    free(feed);
}

Feed *live_feed_open(const MonitorSettings *settings, const Wants *wants, uint64_t count,
                     Error *error)
{
    Monitor *monitor = monitor_open(settings, wants, error);
    if (monitor == NULL) {
        return NULL;
    }
    LiveFeed *live = NEW(LiveFeed);
    live->monitor = monitor;
    live->intervals_wanted = count;
    live->interval_seconds = settings->sampler.interval_seconds;
    live->feed = (Feed){
        .is_this_machine = settings->sampler.sysroot_count == 0,
        .descriptor = descriptor,
        .advance = advance,
        .want = want,
        .draw_state = draw_state,
        .actions = &live_actions,
        .close = close_feed,
    };
    return &live->feed;
}

static void toggle_pause(Dashboard *dashboard, const Action *action)
{
    (void)action;
    LiveFeed *live = (LiveFeed *)dashboard->feed;
    live->is_paused = !live->is_paused;
}

static void set_interval(Dashboard *dashboard, double seconds)
{
    LiveFeed *live = (LiveFeed *)dashboard->feed;
    live->interval_seconds = seconds;
    monitor_set_interval(live->monitor, seconds);
}

static bool accept_interval(Dashboard *dashboard, const char *text, Error *error)
{
    Options parsed = {0};
    if (!option_interval(&parsed, text, error)) {
        return false;
    }
    set_interval(dashboard, parsed.sampler.interval_seconds);
    return true;
}

static void ask_interval(Dashboard *dashboard, const Action *action)
{
    (void)action;
    prompt_open(dashboard, &(Question){"Seconds between samples:", .accept = accept_interval});
}

static const Action actions[] = {
    {"pause", "p Z", "Pause or resume", toggle_pause},
    {"interval", "d s", "Set the interval", ask_interval},
};

const ActionGroup live_actions = ACTION_GROUP("Time", actions);
