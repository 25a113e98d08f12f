#include "ui/monitor/replay.h"

#include "base/clock.h"
#include "history/archive.h"
#include "history/groups.h"
#include "history/recording.h"
#include "history/times.h"
#include "model/evaluate.h"
#include "ui/monitor/timer.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static const int64_t follow_nanoseconds = 200 * NANOSECONDS_PER_MILLISECOND;
static const TimeRange all_time = {0, INT64_MAX};

struct Replay {
    Store *store;
    bool owns_store;
    History *history;
    Listener listener;
    TimeRange period;
    bool is_of_this_machine;
    bool ends_by_now;     // what is dated later is left out
    bool reaches_present; // it did when it was chosen
    TimeRange recorded;   // zero until it is asked for
    int timer;            // it stands expired while there may be more to read
    const Entry *next;
    bool has_ended;
};

Replay *replay_of_store(Store *store, const HistorySettings *settings)
{
    Replay *replay = NEW(Replay);
    replay->store = store;
    replay->history = history_new(store, settings);
    replay->listener = settings->listener;
    replay->period = all_time;
    replay->timer = timer_open();
    return replay;
}

bool replay_fail_empty(const Replay *replay, Error *error)
{
    Store *store = replay->store;
    const TimeRange period = replay->period;
    Buffer text = {};
    if (period.first_nanoseconds != all_time.first_nanoseconds) {
        buffer_printf(&text, " from %s", time_text(period.first_nanoseconds).text);
    }
    if (period.last_nanoseconds != all_time.last_nanoseconds) {
        buffer_printf(&text, " up to %s", time_text(period.last_nanoseconds).text);
    }
    TimeRange recorded;
    if (text.length == 0) {
        buffer_append_string(&text, "; one takes two snapshots in a row");
    } else if (!store->is_pipe && store_period(store, &recorded)) {
        buffer_printf(&text, "; it runs from %s to %s", time_text(recorded.first_nanoseconds).text,
                      time_text(recorded.last_nanoseconds).text);
    }
    fail(error, "the recording holds no sample%s", buffer_string(&text));
    buffer_free(&text);
    error->exit_status = replay->is_of_this_machine ? STATUS_NOT_RECORDED : 0;
    return false;
}

static bool seek_by_now(Replay *replay, int64_t now_nanoseconds)
{
    replay->ends_by_now = true;
    replay->reaches_present = replay->period.last_nanoseconds >= now_nanoseconds;
    recording_hide_future(replay->store);
    Place place;
    const bool is_found =
        store_find_within(replay->store, (Place){}, replay_period(replay), &place);
    if (is_found) {
        history_go(replay->history, place);
    }
    return is_found;
}

// The last boot, as the journal and dmesg mean it. 0 where that is not known.
static int64_t last_boot_nanoseconds(const Replay *replay, TimeRange recorded)
{
    if (replay->is_of_this_machine) {
        return clock_wall_nanoseconds() - clock_monotonic_nanoseconds();
    }
    if (replay->store->is_pipe) {
        return 0;
    }
    History *history = history_new(replay->store, &(HistorySettings){});
    int64_t boot_nanoseconds = 0;
    const bool is_found = history_seek(history, recorded.last_nanoseconds);
    for (const Entry *entry; is_found && (entry = history_next(history)) != NULL;) {
        boot_nanoseconds = boot_nanoseconds_of(snapshot_moment(entry->snapshot));
    }
    history_free(history);
    return boot_nanoseconds;
}

static bool choose_period(Replay *replay, const ReplaySettings *settings, Error *error)
{
    int64_t first = 0;
    if (!history_check(replay->history, &first, error)) {
        error->exit_status = replay->is_of_this_machine ? STATUS_NOT_RECORDED : 0;
        return false;
    }
    if (settings->from == NULL && settings->to == NULL && !replay->is_of_this_machine) {
        return true;
    }
    TimeSetting setting = {clock_wall_nanoseconds(),
                           {first, first},
                           replay->store->is_pipe,
                           replay->is_of_this_machine};
    if (!replay->store->is_pipe && !store_period(replay->store, &setting.recorded)) {
        return replay_fail_empty(replay, error);
    }
    if (is_time_since_boot(settings->from) || is_time_since_boot(settings->to)) {
        setting.boot_nanoseconds = last_boot_nanoseconds(replay, setting.recorded);
    }
    if (!period_parse(settings->from, settings->to, setting, &replay->period, error)) {
        return false;
    }
    // Only a date that is typed out leads into the future, as after the clock was set back.
    if (replay->is_of_this_machine && replay->period.first_nanoseconds <= setting.now_nanoseconds) {
        return seek_by_now(replay, setting.now_nanoseconds) || replay_fail_empty(replay, error);
    }
    const bool is_found =
        settings->from == NULL || history_seek(replay->history, replay->period.first_nanoseconds);
    return (is_found && replay->period.last_nanoseconds >= setting.recorded.first_nanoseconds) ||
           replay_fail_empty(replay, error);
}

Replay *replay_open(const ReplaySettings *settings, Error *error)
{
    Store *store = recording_open(settings->path, error);
    if (store == NULL) {
        error->exit_status = settings->is_of_this_machine ? STATUS_NOT_RECORDED : 0;
        return NULL;
    }
    HistorySettings history = settings->history;
    history.copy = store->is_pipe ? history.copy : NULL;
    Replay *replay = replay_of_store(store, &history);
    replay->owns_store = true;
    replay->is_of_this_machine = settings->is_of_this_machine;
    if (!choose_period(replay, settings, error)) {
        replay_close(replay);
        return NULL;
    }
    return replay;
}

void replay_close(Replay *replay)
{
    history_free(replay->history);
    if (replay->owns_store) {
        replay->store->close(replay->store);
    }
    close(replay->timer);
    free(replay);
}

int replay_descriptor(const Replay *replay)
{
    return replay->store->is_pipe && !replay->has_ended ? replay->store->pipe_descriptor
                                                        : replay->timer;
}

static bool is_wanted(const Replay *replay, const Entry *entry)
{
    const int64_t wall = snapshot_moment(entry->snapshot)->wall_nanoseconds;
    return entry->is_leading ||
           (replay->is_of_this_machine ? period_holds(replay_period(replay), wall)
                                       : wall <= replay->period.last_nanoseconds);
}

// On this machine a sample outside the period may only show that the clock was wrong for a while.
// Returns whether the period can go on after it.
static bool pass_over(Replay *replay, const Entry *entry)
{
    if (!replay->is_of_this_machine) {
        return false;
    }
    Place place;
    if (store_find_within(replay->store, entry->place, replay_period(replay), &place)) {
        history_go(replay->history, place);
        return true;
    }
    return history_may_grow(replay->history) &&
           clock_wall_nanoseconds() <= replay->period.last_nanoseconds;
}

const Entry *replay_peek(Replay *replay)
{
    while (replay->next == NULL && !replay->has_ended) {
        const Entry *entry = history_next(replay->history);
        if (entry == NULL) {
            replay->has_ended = !history_may_grow(replay->history);
            timer_wake_in(replay->timer, replay->has_ended ? 0 : follow_nanoseconds);
            break;
        }
        if (is_wanted(replay, entry)) {
            replay->next = entry;
        } else {
            replay->has_ended = !pass_over(replay, entry);
        }
    }
    return replay->next;
}

void replay_drop(Replay *replay)
{
    replay->next = NULL;
}

bool replay_has_ended(const Replay *replay)
{
    return replay->has_ended;
}

bool replay_may_grow(const Replay *replay)
{
    return history_may_grow(replay->history);
}

void replay_listen(Replay *replay, Listener listener)
{
    replay->listener = listener;
    history_listen(replay->history, listener);
}

void replay_go(Replay *replay, Place place)
{
    replay->next = NULL;
    replay->has_ended = false;
    history_go(replay->history, place);
    timer_wake_in(replay->timer, 0);
}

Store *replay_store(const Replay *replay)
{
    return replay->store;
}

TimeRange replay_period(const Replay *replay)
{
    TimeRange period = replay->period;
    if (replay->ends_by_now) {
        const int64_t now = clock_wall_nanoseconds();
        period.last_nanoseconds = MIN(period.last_nanoseconds, now);
    }
    return period;
}

bool replay_is_of_this_machine(const Replay *replay)
{
    return replay->is_of_this_machine;
}

void replay_complete_coverage(const Replay *replay, bool is_read, Coverage *coverage)
{
    const TimeRange seen = coverage->seen;
    TimeRange asked = replay_period(replay);
    if (asked.first_nanoseconds == all_time.first_nanoseconds) {
        asked.first_nanoseconds = seen.first_nanoseconds;
    }
    if (asked.last_nanoseconds == all_time.last_nanoseconds || !is_read) {
        asked.last_nanoseconds = seen.last_nanoseconds;
    }
    // The rest of today is not missing.
    const int64_t now = clock_wall_nanoseconds();
    if (period_holds((TimeRange){seen.last_nanoseconds, asked.last_nanoseconds}, now)) {
        asked.last_nanoseconds = now;
    }
    coverage->asked = asked;
    coverage->reaches_present = replay->reaches_present;
}

void replay_tell_gaps(const Replay *replay, const Coverage *coverage)
{
    const bool is_chosen = replay->period.first_nanoseconds != all_time.first_nanoseconds ||
                           replay->period.last_nanoseconds != all_time.last_nanoseconds;
    if (!is_chosen || !coverage_has_gaps(coverage)) {
        return;
    }
    Buffer text = {};
    if (coverage_has_stopped(coverage)) {
        coverage_append_stop(&text, coverage);
        buffer_append_string(&text, "; ");
    }
    coverage_append(&text, coverage);
    listener_tell(replay->listener, "%s", buffer_string(&text));
    buffer_free(&text);
}

double replay_share_before(Replay *replay, int64_t wall_nanoseconds)
{
    TimeRange *recorded = &replay->recorded;
    if (replay->store->is_pipe ||
        (recorded->last_nanoseconds <= 0 && !store_period(replay->store, recorded))) {
        return NAN;
    }
    const int64_t first = MAX(recorded->first_nanoseconds, replay->period.first_nanoseconds);
    const int64_t last = MIN(recorded->last_nanoseconds, replay->period.last_nanoseconds);
    const double share = divide((double)(wall_nanoseconds - first), (double)(last - first));
    return at_most(at_least_zero(share), 1);
}
