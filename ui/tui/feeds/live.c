#include "ui/tui/feeds/live_parts.h"

#include "base/clock.h"
#include "history/times.h"
#include "model/format.h"
#include "ui/console/stop.h"
#include "ui/tui/feeds/timeline_view.h"

#include <stdio.h>
#include <stdlib.h>

// An hour, and the time before it that the rules read. A long interval gets many hours.
static const RingLimits live_ring = {
    .most_bytes = 14 << 20, .enough_seconds = 3600 + LEAD_SECONDS, .least_bytes = 2 << 20};
// What comes through a pipe cannot be read again, and was asked for, so more of it is kept.
static const RingLimits pipe_ring = {.most_bytes = 64 << 20};

// The keys must not wait for the end of samples that come faster than they are diagnosed, as from
// a pipe that brings a whole recording, or at a short interval on a starved machine.
static const int64_t slice_nanoseconds = 50 * NANOSECONDS_PER_MILLISECOND;

static bool is_pipe(const LiveFeed *live)
{
    return live->present != NULL && monitor_replay(live->present) != NULL;
}

static int descriptor(Feed *feed)
{
    const LiveFeed *live = (LiveFeed *)feed;
    if (live->episode_lists > 0 && episode_scan_is_behind(live->episodes)) {
        return episode_scan_descriptor(live->episodes);
    }
    if (live->player != NULL) {
        return player_descriptor(live->player);
    }
    return live->is_paused || live->has_ended ? -1 : monitor_descriptor(live->present);
}

static void choose_sample(LiveFeed *live)
{
    const Player *player = live->player;
    const bool shows_past = player != NULL && player->sample != NULL;
    live->feed.sample = shows_past ? player->sample : live->latest;
    live->feed.window = monitor_window(shows_past ? player->monitor : live->present);
    live->feed.is_this_machine = player == NULL && !live->is_sysroot && !is_pipe(live);
}

static void advance_present(LiveFeed *live)
{
    const int64_t deadline = clock_monotonic_nanoseconds() + slice_nanoseconds;
    for (const Sample *sample; (sample = monitor_advance(live->present)) != NULL;) {
        live->latest = sample;
        live->intervals_seen += sample_has_interval(sample);
        if (!live->is_sysroot && clock_monotonic_nanoseconds() > deadline) {
            break;
        }
    }
    live->feed.is_over =
        live->intervals_wanted > 0 && live->intervals_seen >= live->intervals_wanted;
    live->has_ended = monitor_has_ended(live->present);
}

// How the ends of the recording lie in the period. Gaps between them are the timeline's to show.
static Coverage coverage_of_limits(const Player *player)
{
    const TimeRange limits = player->limits;
    const Sample *part = window_latest(monitor_window(player->monitor));
    Coverage coverage = {
        .seen = limits,
        .seconds = seconds_from_nanoseconds(limits.last_nanoseconds - limits.first_nanoseconds),
        .last_interval_seconds = part != NULL ? sample_seconds(part) : 0,
    };
    replay_complete_coverage(monitor_replay(player->monitor), true, &coverage);
    return coverage;
}

// Returns whether that has changed.
static bool note_stop(LiveFeed *live)
{
    const Coverage coverage = coverage_of_limits(live->player);
    const bool had_stopped = live->has_stopped;
    live->has_stopped = coverage_has_stopped(&coverage);
    return live->has_stopped != had_stopped;
}

// With -n, a recording ends after that many samples were on show, or at its own end.
static bool advance_player(LiveFeed *live)
{
    Player *player = live->player;
    const Place before = monitor_place(player->monitor);
    const bool has_changed = player_advance(player);
    if (live->present == NULL && live->intervals_wanted > 0) {
        live->intervals_seen += place_compare(before, monitor_place(player->monitor)) != 0;
        live->feed.is_over =
            live->intervals_seen >= live->intervals_wanted || (player->is_at_end && !live->follows);
    }
    return note_stop(live) || has_changed;
}

static bool advance(Feed *feed)
{
    LiveFeed *live = (LiveFeed *)feed;
    if (live->present != NULL && !live->is_paused) {
        advance_present(live);
    }
    const bool has_new_episodes = live->episode_lists > 0 && episode_scan_advance(live->episodes);
    const bool has_changed = live->player == NULL || advance_player(live);
    const bool has_caught_up = live->present != NULL && live->player != NULL &&
                               (live->player->is_at_end || live->player->sample == NULL);
    if (has_caught_up) {
        live_feed_go_to_now(live);
    }
    choose_sample(live);
    const bool is_first = !live->has_advanced;
    live->has_advanced = true;
    return has_changed || has_new_episodes || has_caught_up || is_first;
}

static void want(Feed *feed, const Wants *wants)
{
    LiveFeed *live = (LiveFeed *)feed;
    if (live->present != NULL) {
        live->is_paused &= wants->probe_count == 0; // Its results come with the samples.
        Wants kept = *wants;
        kept.tables |= live->lasting_tables;
        // The rows on show in the past are not the tasks of now.
        kept.watched_count = live->player != NULL ? 0 : kept.watched_count;
        monitor_want(live->present, &kept);
    }
}

Player *live_feed_player(LiveFeed *live)
{
    if (live->player == NULL) {
        live->player = player_new(monitor_of_store(live->ring_view), 0);
        live->is_paused = false;
        live->feed.is_this_machine = false;
        player_go_to_sample(live->player, live->latest);
    }
    return live->player;
}

void live_feed_go_to_now(LiveFeed *live)
{
    if (live->present == NULL) {
        player_go(live->player, INT64_MAX, BACKWARD);
        player_set_playing(live->player, true);
        return;
    }
    player_free(live->player);
    live->player = NULL;
    live->is_paused = false;
    choose_sample(live);
}

static void describe_motion(const LiveFeed *live, Buffer *words)
{
    const Player *player = live->player;
    if (player->search != NO_DIRECTION) {
        buffer_append_string(words, "searching");
    } else if (player->is_at_end) {
        buffer_append_string(words, player->is_playing ? "following" : "end");
    } else if (player->is_playing) {
        buffer_printf(words, "playing %ux", player->speed);
    } else {
        buffer_append_string(words, live->present != NULL ? "rewound" : "paused");
    }
}

// The wall clock may have been set meanwhile, so it counts only across a reboot.
static int64_t nanoseconds_between(const Moment *earlier, const Moment *later)
{
    return earlier->boot_id == later->boot_id
               ? later->uptime_nanoseconds - earlier->uptime_nanoseconds
               : later->wall_nanoseconds - earlier->wall_nanoseconds;
}

// A pipe can bring an old recording.
static void append_other_day(Buffer *words, const Sample *sample)
{
    const int64_t wall_nanoseconds = sample_moment(sample)->wall_nanoseconds;
    if (!is_today(wall_nanoseconds)) {
        buffer_printf(words, "  %s", date_text(wall_nanoseconds).text);
    }
}

static void describe_past(const LiveFeed *live, Buffer *words)
{
    const Moment *shown = sample_moment(live->feed.sample);
    buffer_append_string(words, live->present == NULL ? "replay " : "");
    describe_motion(live, words);
    if (live->present == NULL) {
        buffer_printf(words, "  %s", date_text(shown->wall_nanoseconds).text);
        return;
    }
    const int64_t ago = MAX(0, nanoseconds_between(shown, sample_moment(live->latest)));
    const double seconds = round(seconds_from_nanoseconds(ago));
    buffer_printf(words, " -%s", seconds > 0 ? format_number(UNIT_SECONDS, seconds).text : "0s");
    if (is_pipe(live)) {
        append_other_day(words, live->feed.sample);
    }
}

static void draw_state(const Feed *feed, Area *line)
{
    const LiveFeed *live = (const LiveFeed *)feed;
    Buffer words = {};
    if (live->player != NULL) {
        describe_past(live, &words);
    } else if (live->is_paused) {
        buffer_append_string(&words, "paused");
    } else if (is_pipe(live)) {
        buffer_append_string(&words, live->has_ended ? "stream ended" : "stream");
        append_other_day(&words, feed->sample);
    } else if (live->is_sysroot) {
        buffer_append_string(&words, "sysroot");
    } else {
        buffer_printf(&words, "live %gs", live->interval_seconds);
    }
    const bool is_stale =
        live->player != NULL || live->is_paused || (is_pipe(live) && live->has_ended);
    put_right(line, is_stale ? STYLE_WARNING : STYLE_FAINT, buffer_string(&words));
    buffer_free(&words);
}

static Area place_past(const Feed *feed, Area *body)
{
    const LiveFeed *live = (const LiveFeed *)feed;
    if (live->player == NULL || live->player->sample == NULL) {
        return (Area){};
    }
    return take_timeline(body, live->has_stopped || live->player->notice[0] != '\0');
}

static void draw_past(const Feed *feed, Area area)
{
    const LiveFeed *live = (const LiveFeed *)feed;
    if (area_is_empty(area)) {
        return;
    }
    char hint[128];
    snprintf(hint, sizeof hint, "Left/Right step  [] minute  p %s  g go to  j episodes  %s",
             live->player->is_playing ? "pause" : "play",
             live->present != NULL ? "l now  w save" : "l follow");
    char stop[96] = "";
    if (live->has_stopped) {
        snprintf(stop, sizeof stop, "The recording stops at %s. Nothing is known since.",
                 time_text(live->player->limits.last_nanoseconds).text);
    }
    const char *notice = live->player->notice;
    draw_timeline(area, live->player, notice[0] != '\0' ? notice : stop, hint);
}

static void close_feed(Feed *feed)
{
    LiveFeed *live = (LiveFeed *)feed;
    episode_scan_free(live->episodes);
    player_free(live->player);
    if (live->present != NULL) {
        monitor_close(live->present);
    }
    live->ring_view->close(live->ring_view);
    ring_release(live->ring);
    free(live);
}

// The screen starts on the nearest sample, which must not pass for the time that was asked for.
static void tell_missing_ends(LiveFeed *live)
{
    Player *player = live->player;
    Coverage coverage = coverage_of_limits(player);
    if (player->sample == NULL || live->has_stopped || player->notice[0] != '\0') {
        return;
    }
    if (replay_period(monitor_replay(player->monitor)).first_nanoseconds > 0) {
        coverage.seen.first_nanoseconds = player_time(player);
        coverage.seconds =
            seconds_from_nanoseconds(coverage.seen.last_nanoseconds - player_time(player) + 1);
    }
    if (coverage_has_gaps(&coverage)) {
        snprintf(player->notice, sizeof player->notice, "Of that period there is only %s to %s.",
                 time_text(coverage.seen.first_nanoseconds).text,
                 time_text(coverage.seen.last_nanoseconds).text);
    }
}

// It has its first sample before the terminal is taken, so that a failure is told in a line.
static bool start_replay(LiveFeed *live, const ReplaySettings *settings, Error *error)
{
    Monitor *monitor = live->present;
    if (replay_store(monitor_replay(monitor))->is_pipe) {
        monitor_set_interval(monitor, 0);
        live->latest = await_sample(monitor);
        replay_listen(monitor_replay(monitor), (Listener){});
    } else {
        live->present = NULL;
        live->player = player_new(monitor, settings->merge_seconds);
        if (settings->history.follows && settings->from == NULL) {
            live_feed_go_to_now(live);
        }
        live->follows = settings->history.follows;
        live->player->is_playing = live->follows || live->intervals_wanted > 0;
        advance_player(live);
        tell_missing_ends(live);
    }
    if (live->latest == NULL && (live->player == NULL || live->player->sample == NULL)) {
        return replay_fail_empty(monitor_replay(monitor), error);
    }
    choose_sample(live);
    return monitor_found_samples(monitor, error);
}

Feed *live_feed_open(const MonitorSettings *settings, const Wants *wants, uint64_t count,
                     Error *error)
{
    const bool is_replay = settings->replay.path != NULL;
    LiveFeed *live = NEW(LiveFeed);
    live->ring = ring_new(is_replay ? pipe_ring : live_ring);
    live->ring_view = ring_store(live->ring);
    live->is_sysroot = settings->sampler.sysroot_count > 0;
    live->lasting_tables = live->is_sysroot ? wants->tables : 0;
    live->intervals_wanted = count;
    live->interval_seconds = settings->sampler.interval_seconds;
    live->feed = (Feed){
        .descriptor = descriptor,
        .advance = advance,
        .want = want,
        .draw_state = draw_state,
        .place_timeline = place_past,
        .draw_timeline = draw_past,
        .actions = &live_actions,
        .close = close_feed,
    };
    MonitorSettings with_ring = *settings;
    with_ring.sampler.ring = with_ring.replay.history.copy = live->ring;
    with_ring.replay.history.follows = true;
    live->present = monitor_open(&with_ring, wants, error);
    if (live->present == NULL || (is_replay && !start_replay(live, &settings->replay, error))) {
        close_feed(&live->feed);
        return NULL;
    }
    return &live->feed;
}
