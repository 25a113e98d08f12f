#include "ui/tui/feeds/player.h"

#include "base/clock.h"
#include "history/groups.h"
#include "history/scanner.h"
#include "tables/checklist.h"
#include "ui/monitor/timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

constexpr int TIMELINE_SAMPLES = 1800;
// A recorder starts with a few snapshots that have no rates.
constexpr int MAX_BASELINES_IN_A_ROW = 4;

static const int64_t tick_nanoseconds = 200 * NANOSECONDS_PER_MILLISECOND;
// Keys are looked at between two such slices of work.
static const int64_t slice_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;

static Store *store_of(const Player *player)
{
    return replay_store(monitor_replay(player->monitor));
}

static void note(void *context, const char *message)
{
    Player *player = context;
    snprintf(player->notice, sizeof player->notice, "%s", message);
}

static bool update_limits(Player *player)
{
    Store *store = store_of(player);
    if (store->refresh != NULL) {
        store->refresh(store);
    }
    const TimeRange before = player->limits;
    const TimeRange chosen = replay_period(monitor_replay(player->monitor));
    TimeRange held;
    if (store_period(store, &held)) {
        player->limits.first_nanoseconds = MAX(held.first_nanoseconds, chosen.first_nanoseconds);
        player->limits.last_nanoseconds = MIN(held.last_nanoseconds, chosen.last_nanoseconds);
    }
    player->next_limits_nanoseconds = clock_monotonic_nanoseconds() + NANOSECONDS_PER_SECOND;
    if (player->timeline.range.last_nanoseconds == before.last_nanoseconds) {
        player->timeline.range.last_nanoseconds = player->limits.last_nanoseconds;
    }
    return player->limits.last_nanoseconds != before.last_nanoseconds;
}

Player *player_new(Monitor *monitor, double merge_seconds)
{
    Player *player = NEW(Player);
    player->monitor = monitor;
    player->merge_seconds = merge_seconds;
    player->speed = 1;
    player->steps_forward = 1;
    player->timeline = (Timeline){store_of(player), {-1, -1}};
    player->timer = timer_open();
    replay_listen(monitor_replay(monitor), (Listener){note, player});
    // Any screen may be turned to while it is paused. The one with the checklist makes its own.
    const TableSet checklist = table_bit(&step_table) | table_bit(&blind_spot_table);
    monitor_want(monitor, &(Wants){.tables = ~checklist, .charted_samples = MAX_GRAPH_SAMPLES});
    update_limits(player);
    return player;
}

void player_free(Player *player)
{
    if (player != NULL) {
        timeline_free(&player->timeline);
        monitor_close(player->monitor);
        close(player->timer);
        free(player);
    }
}

int player_descriptor(const Player *player)
{
    return player->timer;
}

static Place place_of(const Player *player)
{
    return player->has_target ? player->target : monitor_place(player->monitor);
}

static int64_t time_at(const Player *player, Place place)
{
    Scanner scanner = {store_of(player), place};
    Frame frame;
    const bool is_found = scanner_next(&scanner, &frame);
    scanner_free(&scanner);
    return is_found ? frame.wall_nanoseconds : player->limits.first_nanoseconds;
}

int64_t player_time(const Player *player)
{
    return player->has_target || player->sample == NULL
               ? time_at(player, place_of(player))
               : sample_moment(player->sample)->wall_nanoseconds;
}

void player_set_playing(Player *player, bool is_playing)
{
    player->is_playing = is_playing;
    player->is_at_end = false;
    player->search = NO_DIRECTION;
    player->notice[0] = '\0';
    player->next_step_nanoseconds = 0;
    timer_wake_in(player->timer, 0);
}

static void aim(Player *player, Place place, Direction direction)
{
    player->has_target = true;
    player->target = place;
    player->target_direction = direction;
    player->steps_forward = 0;
}

void player_go(Player *player, int64_t wall_nanoseconds, Direction direction)
{
    player_set_playing(player, false);
    update_limits(player);
    const TimeRange limits = player->limits;
    Store *store = store_of(player);
    Place place = store_end(store);
    const int64_t wanted = MAX(wall_nanoseconds, limits.first_nanoseconds);
    const bool is_found = store_find(store, MIN(wanted, limits.last_nanoseconds), &place);
    // Going back into a gap must get past it.
    if (!is_found || time_at(player, place) > limits.last_nanoseconds ||
        (direction == BACKWARD && wanted > limits.first_nanoseconds &&
         time_at(player, place) - wanted > LEAD_SECONDS * NANOSECONDS_PER_SECOND / 2)) {
        store_find_before(store, place, &place);
    }
    aim(player, place, wanted == limits.first_nanoseconds ? FORWARD : direction);
    player->is_at_end = wall_nanoseconds > limits.last_nanoseconds;
}

void player_go_to_sample(Player *player, const Sample *sample)
{
    const int64_t wall_nanoseconds = sample_moment(sample)->wall_nanoseconds;
    player_go(player, wall_nanoseconds, FORWARD);
    store_find_last_at(store_of(player), wall_nanoseconds, &player->target);
}

void player_go_to_place(Player *player, Place place)
{
    player_set_playing(player, false);
    aim(player, place, FORWARD);
}

// A merged sample is sought by the first of its parts.
static void go_to_merged_sample(Player *player, int64_t end_nanoseconds, Direction direction)
{
    const double part_seconds = sample_seconds(window_latest(monitor_window(player->monitor)));
    const int64_t length = nanoseconds_from_seconds(player->merge_seconds - part_seconds / 2);
    player_go(player, end_nanoseconds - MAX(length, 0), direction);
}

void player_step(Player *player, Direction direction)
{
    player_set_playing(player, false);
    Place before;
    if (direction == FORWARD) {
        player->steps_forward++;
    } else if (player->steps_forward > 0 && player->sample != NULL) {
        player->steps_forward--;
    } else if (player->merge_seconds > 0) {
        const double back = player->has_target ? 0 : sample_seconds(player->sample);
        go_to_merged_sample(player, player_time(player) - nanoseconds_from_seconds(back), BACKWARD);
    } else if (store_find_before(store_of(player), place_of(player), &before) &&
               time_at(player, before) >= player->limits.first_nanoseconds) {
        aim(player, before, BACKWARD);
    }
}

void player_merge(Player *player, double seconds)
{
    player->merge_seconds = seconds;
    monitor_set_interval(player->monitor, seconds);
    go_to_merged_sample(player, player_time(player), FORWARD);
}

void player_find_finding(Player *player, Direction direction)
{
    player_set_playing(player, false);
    player->search = direction;
}

// Returns false at the end.
static bool take_sample(Player *player)
{
    const Place before = monitor_place(player->monitor);
    const Sample *sample = monitor_advance(player->monitor);
    if (sample != NULL) {
        player->sample = sample;
    } else if (player->has_target || place_compare(before, monitor_place(player->monitor)) != 0) {
        player->sample = window_latest(monitor_window(player->monitor));
    }
    return sample != NULL;
}

static bool step_forward(Player *player)
{
    bool has_moved = take_sample(player);
    while (has_moved && !sample_has_interval(player->sample)) {
        has_moved = take_sample(player);
    }
    player->is_at_end |= !has_moved;
    return has_moved;
}

static void reach_target(Player *player)
{
    for (size_t tries = 0;; tries++) {
        monitor_go(player->monitor, player->target);
        if (!take_sample(player) || sample_has_interval(player->sample)) {
            break;
        }
        if (player->target_direction != BACKWARD || tries == MAX_BASELINES_IN_A_ROW ||
            !store_find_before(store_of(player), player->target, &player->target)) {
            step_forward(player);
            break;
        }
    }
    player->has_target = false;
}

static int64_t timeline_nanoseconds(const Player *player)
{
    const double seconds = sample_seconds(window_latest(monitor_window(player->monitor)));
    return nanoseconds_from_seconds(TIMELINE_SAMPLES * fmin(seconds > 0 ? seconds : 1, 3600));
}

static void start_timeline_at(Player *player, int64_t first)
{
    const TimeRange limits = player->limits;
    const int64_t length = timeline_nanoseconds(player);
    first = MAX(MIN(first, limits.last_nanoseconds - length), limits.first_nanoseconds);
    timeline_begin(&player->timeline,
                   (TimeRange){first, MIN(first + length, limits.last_nanoseconds)});
}

// The timeline stands still while the time on show is within it.
static void keep_in_view(Player *player)
{
    const int64_t time = player_time(player);
    const int64_t length = timeline_nanoseconds(player);
    const TimeRange shown = player->timeline.range;
    if (time > player->limits.last_nanoseconds) {
        update_limits(player);
    }
    const int64_t within =
        MAX(MIN(time, player->limits.last_nanoseconds), player->limits.first_nanoseconds);
    if (within < shown.first_nanoseconds || within > player->timeline.range.last_nanoseconds ||
        (shown.last_nanoseconds - shown.first_nanoseconds) / 4 > length) {
        start_timeline_at(player, within - length / 2);
    }
}

static const Mark *nearest_new_finding(const Player *player)
{
    const Timeline *timeline = &player->timeline;
    for (size_t step = 0; step < timeline->marks.count; step++) {
        const size_t index = player->search == FORWARD ? step : timeline->marks.count - 1 - step;
        const Mark *mark = &timeline->marks.items[index];
        const int64_t time = mark->interval.last_nanoseconds;
        if (mark->has_new_finding && time >= player->limits.first_nanoseconds &&
            time <= player->limits.last_nanoseconds &&
            place_compare(mark->place, place_of(player)) == (int)player->search) {
            return mark;
        }
    }
    return NULL;
}

// The search goes through one timeline after another.
static void search(Player *player, bool is_scanned)
{
    const TimeRange shown = player->timeline.range;
    const Mark *found = nearest_new_finding(player);
    if (found != NULL && (is_scanned || player->search == FORWARD)) {
        aim(player, found->place, FORWARD);
        player->search = NO_DIRECTION;
    } else if (!is_scanned) {
        return;
    } else if (player->search == FORWARD &&
               shown.last_nanoseconds < player->limits.last_nanoseconds) {
        start_timeline_at(player, shown.last_nanoseconds);
    } else if (player->search == BACKWARD &&
               shown.first_nanoseconds > player->limits.first_nanoseconds) {
        start_timeline_at(player, shown.first_nanoseconds - timeline_nanoseconds(player));
    } else {
        note(player, player->search == FORWARD ? "No later finding." : "No earlier finding.");
        player->search = NO_DIRECTION;
    }
}

// A sample is on show for as long as it lasted, but never so long that playing looks stuck.
static bool play(Player *player, int64_t now)
{
    if (!player->is_playing || now < player->next_step_nanoseconds) {
        return false;
    }
    const bool was_at_end = player->is_at_end;
    const bool has_moved = step_forward(player);
    const double seconds = player->is_at_end ? 0 : fmin(sample_seconds(player->sample), 1);
    player->next_step_nanoseconds =
        now + (has_moved ? nanoseconds_from_seconds(seconds / player->speed) : tick_nanoseconds);
    return has_moved || !was_at_end;
}

static bool move(Player *player, int64_t now)
{
    if (player->has_target) {
        reach_target(player);
    } else if (player->steps_forward == 0) {
        return play(player, now);
    }
    for (; player->steps_forward > 0; player->steps_forward--) {
        step_forward(player);
    }
    return true;
}

bool player_advance(Player *player)
{
    const int64_t now = clock_monotonic_nanoseconds();
    bool has_changed = move(player, now);
    if (player->sample == NULL) {
        return false;
    }
    has_changed |= now >= player->next_limits_nanoseconds && update_limits(player);
    const bool was_searching = player->search != NO_DIRECTION;
    if (!was_searching) {
        keep_in_view(player);
    }
    const size_t marks = player->timeline.marks.count;
    const bool has_more =
        timeline_scan(&player->timeline, clock_monotonic_nanoseconds() + slice_nanoseconds);
    if (was_searching) {
        search(player, !has_more);
    }
    const int64_t until_step = player->is_playing ? player->next_step_nanoseconds - now : INT64_MAX;
    timer_wake_in(player->timer, has_more || was_searching ? 0 : MIN(until_step, tick_nanoseconds));
    return has_changed || was_searching || marks != player->timeline.marks.count;
}
