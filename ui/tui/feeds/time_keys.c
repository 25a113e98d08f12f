// The keys that move the feed in time.
#include "base/clock.h"
#include "history/recognition.h"
#include "history/recording_file.h"
#include "history/times.h"
#include "model/format.h"
#include "ui/options/groups.h"
#include "ui/tui/feeds/episode_list.h"
#include "ui/tui/overlays/prompt.h"
#include "ui/tui/pane/pane.h"

#include <errno.h>
#include <fcntl.h>

enum { SPEED_FACTOR = 4, MAX_SPEED = 64 };

// Nothing lies ahead of the present.
static bool leads_nowhere(const LiveFeed *live, const Input *input, int direction)
{
    const bool is_at_now = direction > 0 && live->player == NULL && !live->is_paused;
    if (is_at_now) {
        status_say(input->status, STYLE_FAINT,
                   "This is the latest sample. Left goes back in time.");
    }
    return is_at_now;
}

static void toggle_pause(void *state, const Input *)
{
    LiveFeed *live = state;
    if (live->player != NULL) {
        player_set_playing(live->player, !live->player->is_playing);
    } else if (monitor_replay(live->present) != NULL) {
        live_feed_player(live); // A pipe has to be read on, or its writer would miss samples.
    } else {
        live->is_paused = !live->is_paused;
    }
}

// At the present, Right has no sample to go to. It scrolls sideways as in htop, and Left undoes
// that.
static bool scrolls_sideways(const LiveFeed *live, const Input *input, int direction)
{
    List *list = input->list;
    const bool scrolls = live->player == NULL && !live->is_paused &&
                         list == &shown_pane(input)->tasks && list->query.group_by == NULL &&
                         list->sideways + direction >= 0;
    if (scrolls) {
        list->sideways += direction;
    }
    return scrolls;
}

static void step(void *state, const Input *input)
{
    LiveFeed *live = state;
    if (!scrolls_sideways(live, input, input->argument) &&
        !leads_nowhere(live, input, input->argument)) {
        player_step(live_feed_player(live), (Direction)input->argument);
    }
}

static void jump(void *state, const Input *input)
{
    LiveFeed *live = state;
    if (leads_nowhere(live, input, input->argument)) {
        return;
    }
    Player *player = live_feed_player(live);
    // Samples come a little early or late, which must not make a minute 61 seconds.
    const int64_t slack = 100 * NANOSECONDS_PER_MILLISECOND;
    player_go(player, player_time(player) + input->argument * NANOSECONDS_PER_SECOND - slack,
              input->argument < 0 ? BACKWARD : FORWARD);
}

static void find_finding(void *state, const Input *input)
{
    LiveFeed *live = state;
    if (!leads_nowhere(live, input, input->argument)) {
        player_find_finding(live_feed_player(live), (Direction)input->argument);
    }
}

static void list_episodes(void *state, const Input *input)
{
    episode_list_open(state, input);
}

static void go_to_now(void *state, const Input *)
{
    LiveFeed *live = state;
    live_feed_go_to_now(live);
}

static void play_faster(void *state, const Input *input)
{
    LiveFeed *live = state;
    if (!leads_nowhere(live, input, FORWARD)) {
        Player *player = live_feed_player(live);
        player->speed = player->speed < MAX_SPEED ? player->speed * SPEED_FACTOR : 1;
        player_set_playing(player, true);
    }
}

static bool accept_time(void *state, const Input *input, const char *text, Error *error)
{
    LiveFeed *live = state;
    Player *player = live_feed_player(live);
    const TimeRange limits = player->limits;
    TimeSetting setting = {clock_wall_nanoseconds(), limits};
    setting.boot_nanoseconds = boot_nanoseconds_of(sample_moment(input->scene->sample));
    // Here a sign counts from the time on show.
    const char first = text[strspn(text, " ")];
    if (first == '-' || first == '+') {
        setting.recorded = (TimeRange){player_time(player), player_time(player)};
    } else {
        setting.counts_from_now = replay_is_of_this_machine(monitor_replay(player->monitor));
    }
    TimeRange meant;
    if (!time_parse(text, &setting, &meant, error)) {
        return false;
    }
    player_go(player, meant.first_nanoseconds, FORWARD);
    if (meant.last_nanoseconds < limits.first_nanoseconds ||
        meant.first_nanoseconds > limits.last_nanoseconds) {
        status_say(input->status, STYLE_WARNING, "There is only %s to %s.",
                   time_text(limits.first_nanoseconds).text,
                   time_text(limits.last_nanoseconds).text);
    }
    return true;
}

static void ask_time(void *state, const Input *input)
{
    LiveFeed *live = state;
    prompt_open(live, input, &(Question){"Go to (03:12, -5m):", .accept = accept_time});
}

// A group at a time, so that saving does not double the memory that the ring takes.
static bool save_ring(Ring *ring, RecordingFile *file, Error *error)
{
    Buffer frames = {};
    uint64_t offset = 0;
    bool is_saved = true;
    for (bool has_more = true; has_more && is_saved; frames.length = 0) {
        has_more = ring_copy_group(ring, &offset, &frames);
        is_saved = recording_file_append(file, buffer_span(&frames), error);
    }
    buffer_free(&frames);
    return is_saved;
}

// Adding to a recording would mix another time, or another machine, into it.
static bool accept_path(void *state, const Input *input, const char *path, Error *error)
{
    LiveFeed *live = state;
    RecordingFile file;
    if (!spares_recordings(path, error) ||
        !recording_file_open(&file, AT_FDCWD, path, path, error)) {
        return false;
    }
    const bool is_written = save_ring(live->ring, &file, error);
    const NumberText size = format_quantity(UNIT_BYTES, (double)file.bytes);
    errno = recording_file_close(&file);
    const bool is_saved = is_written && (errno == 0 || fail(error, "cannot sync %s: %m", path));
    if (is_saved) {
        status_say(input->status, STYLE_GOOD, "Saved %s. To see it: usetop --replay %s", size.text,
                   path);
    }
    return is_saved;
}

static void ask_path(void *state, const Input *input)
{
    LiveFeed *live = state;
    if (live->present == NULL) {
        status_say(input->status, STYLE_FAINT, "This is a recording already.");
        return;
    }
    char name[64] = "";
    struct tm now;
    localtime_r(&(time_t){time(NULL)}, &now);
    strftime(name, sizeof name, "usetop-%F-%H%M%S.rec", &now);
    prompt_open(live, input, &(Question){"Save as:", name, accept_path});
}

static bool accept_interval(void *state, const Input *, const char *text, Error *error)
{
    LiveFeed *live = state;
    Options parsed = {};
    if (!option_interval(&parsed, text, error)) {
        return false;
    }
    live->interval_seconds = parsed.sampler.interval_seconds;
    if (live->present != NULL) {
        monitor_set_interval(live->present, live->interval_seconds);
        live->feed.chosen_interval_seconds = live->interval_seconds;
    } else {
        player_merge(live->player, live->interval_seconds);
    }
    return true;
}

static void ask_interval(void *state, const Input *input)
{
    LiveFeed *live = state;
    if (live->present != NULL && monitor_replay(live->present) != NULL) {
        status_say(input->status, STYLE_FAINT,
                   "The recorder that writes to the pipe sets the pace.");
        return;
    }
    prompt_open(live, input, &(Question){"Seconds between samples:", .accept = accept_interval});
}

static const Action actions[] = {
    {"pause", "p Z", "Pause or resume", toggle_pause},
    {"interval", "d s", "Set the interval", ask_interval},
    {"step-back", "Left", "One sample back", step, BACKWARD},
    {"step-forward", "Right", "Forward; live: the command", step, FORWARD},
    {"minute-back", "[", "A minute back", jump, -60},
    {"minute-forward", "]", "A minute forward", jump, 60},
    {"hour-back", "{", "An hour back", jump, -3600},
    {"hour-forward", "}", "An hour forward", jump, 3600},
    {"go-to-time", "g", "Go to a time", ask_time},
    {"episodes", "j", "List the episodes", list_episodes},
    {"finding-back", "b", "The finding before", find_finding, BACKWARD},
    {"finding-forward", "n", "The next finding", find_finding, FORWARD},
    {"faster", "x", "Play faster", play_faster},
    {"now", "l", "Back to now, or follow", go_to_now},
    {"save", "w", "Save the recent past", ask_path},
};

const ActionGroup live_actions = ACTION_GROUP("Time", actions);
