#include "ui/replay.h"

#include "base/clock.h"
#include "history/groups.h"
#include "history/recording.h"
#include "history/times.h"
#include "model/evaluate.h"
#include "ui/timer.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static const int64_t follow_nanoseconds = 200 * NANOSECONDS_PER_MILLISECOND;
static const Period all_time = {0, INT64_MAX};

struct Replay {
    Store *store;
    bool owns_store;
    History *history;
    Period period;
    Period recorded; // zero until it is asked for
    int timer;       // it stands expired while there may be more to read
    const Entry *next;
    bool has_ended;
};

Replay *replay_of_store(Store *store, const HistorySettings *settings)
{
    Replay *replay = NEW(Replay);
    replay->store = store;
    replay->history = history_new(store, settings);
    replay->period = all_time;
    replay->timer = timer_open();
    return replay;
}

bool replay_fail_empty(const Replay *replay, Error *error)
{
    Store *store = replay->store;
    const Period period = replay->period;
    Buffer text = {};
    if (period.first_nanoseconds != all_time.first_nanoseconds) {
        buffer_printf(&text, " from %s", time_text(period.first_nanoseconds).text);
    }
    if (period.last_nanoseconds != all_time.last_nanoseconds) {
        buffer_printf(&text, " up to %s", time_text(period.last_nanoseconds).text);
    }
    Period recorded;
    if (text.length == 0) {
        buffer_append_string(&text, "; one takes two snapshots in a row");
    } else if (!store->is_pipe && store_period(store, &recorded)) {
        buffer_printf(&text, "; it runs from %s to %s", time_text(recorded.first_nanoseconds).text,
                      time_text(recorded.last_nanoseconds).text);
    }
    fail(error, "the recording holds no sample%s", buffer_string(&text));
    buffer_free(&text);
    return false;
}

static bool choose_period(Replay *replay, const ReplaySettings *settings, Error *error)
{
    int64_t first = 0;
    if (!history_check(replay->history, &first, error)) {
        return false;
    }
    if (settings->from == NULL && settings->to == NULL) {
        return true;
    }
    TimeSetting setting = {clock_wall_nanoseconds(), {first, first}, replay->store->is_pipe};
    if (!replay->store->is_pipe && !store_period(replay->store, &setting.recorded)) {
        return replay_fail_empty(replay, error);
    }
    if (!period_parse(settings->from, settings->to, setting, &replay->period, error)) {
        return false;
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
        return NULL;
    }
    HistorySettings history = settings->history;
    history.copy = store->is_pipe ? history.copy : NULL;
    Replay *replay = replay_of_store(store, &history);
    replay->owns_store = true;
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

const Entry *replay_peek(Replay *replay)
{
    if (replay->next != NULL || replay->has_ended) {
        return replay->next;
    }
    const Entry *entry = history_next(replay->history);
    if (entry == NULL) {
        replay->has_ended = !history_may_grow(replay->history);
        timer_wake_in(replay->timer, replay->has_ended ? 0 : follow_nanoseconds);
        return NULL;
    }
    const int64_t wall = snapshot_moment(entry->snapshot)->wall_nanoseconds;
    replay->has_ended = !entry->is_leading && wall > replay->period.last_nanoseconds;
    replay->next = replay->has_ended ? NULL : entry;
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

void replay_listen(Replay *replay, Listener listener)
{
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

Period replay_period(const Replay *replay)
{
    return replay->period;
}

double replay_share_before(Replay *replay, int64_t wall_nanoseconds)
{
    Period *recorded = &replay->recorded;
    if (replay->store->is_pipe ||
        (recorded->last_nanoseconds <= 0 && !store_period(replay->store, recorded))) {
        return NAN;
    }
    const int64_t first = MAX(recorded->first_nanoseconds, replay->period.first_nanoseconds);
    const int64_t last = MIN(recorded->last_nanoseconds, replay->period.last_nanoseconds);
    const double share = divide((double)(wall_nanoseconds - first), (double)(last - first));
    return at_most(at_least_zero(share), 1);
}
