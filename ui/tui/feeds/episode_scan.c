#include "ui/tui/feeds/episode_scan.h"

#include "base/clock.h"
#include "diagnose/rank.h"
#include "history/groups.h"
#include "history/times.h"
#include "tables/finding.h"

#include <stdlib.h>

// Keys are looked at between two such slices of work.
static const int64_t slice_nanoseconds = 30 * NANOSECONDS_PER_MILLISECOND;
static const int64_t result_nanoseconds = 250 * NANOSECONDS_PER_MILLISECOND;

struct EpisodeScan {
    Monitor *monitor;
    Replay *bounds;
    Episodes episodes;
    KeyMap places; // by the keys of the result's rows
    Sample *result;
    double share;
    int64_t next_result_nanoseconds; // on the monotonic clock
    bool is_behind;
    bool has_ended; // nothing more can come in the period
};

static Key key_of(Key identity, int64_t started_nanoseconds)
{
    return (Key){(uint64_t)started_nanoseconds, key_hash(identity)};
}

static const Row *listed_row(const Row *ranked)
{
    const int64_t started = row_signed(ranked, FINDING_FROM);
    Row *row = row_new(&finding_table, key_of(finding_identity(ranked), started));
    for (ColumnId column = 0; column < finding_table.column_count; column++) {
        row_copy_cell(row, ranked, column);
    }
    row_set_string(row, FINDING_STARTED, time_text(started).text);
    return row;
}

static void renew_result(EpisodeScan *scan)
{
    Table *ranked = rank_for_period(&scan->episodes);
    Table *listed = table_new(&finding_table);
    for (size_t index = 0; index < table_count(ranked); index++) {
        ARRAY_PUSH(&listed->rows, listed_row(ranked->rows.items[index]));
    }
    table_release(ranked);
    ARRAY_SORT(&listed->rows, row_pointers_compare);

    sample_free(scan->result);
    Snapshot *empty = snapshot_new(&scan->episodes.latest);
    scan->result = sample_new(empty);
    snapshot_release(empty);
    sample_attach(scan->result, listed);
    scan->next_result_nanoseconds = clock_monotonic_nanoseconds() + result_nanoseconds;
}

static void seek_period(EpisodeScan *scan, Place start)
{
    Place place;
    scan->has_ended =
        !store_find_within(replay_store(scan->bounds), start, replay_period(scan->bounds), &place);
    if (!scan->has_ended) {
        monitor_go(scan->monitor, place);
    }
}

EpisodeScan *episode_scan_new(Store *store, Replay *bounds)
{
    EpisodeScan *scan = NEW(EpisodeScan);
    scan->monitor = monitor_of_store(store);
    scan->bounds = bounds != NULL ? bounds : monitor_replay(scan->monitor);
    scan->share = NAN;
    seek_period(scan, (Place){});
    scan->is_behind = !scan->has_ended;
    renew_result(scan);
    return scan;
}

void episode_scan_free(EpisodeScan *scan)
{
    if (scan != NULL) {
        monitor_close(scan->monitor);
        episodes_clear(&scan->episodes);
        key_map_free(&scan->places, free);
        sample_free(scan->result);
        free(scan);
    }
}

bool episode_scan_is_behind(const EpisodeScan *scan)
{
    return scan->is_behind;
}

int episode_scan_descriptor(const EpisodeScan *scan)
{
    return monitor_descriptor(scan->monitor);
}

// Times can come twice, so the way back to an episode is a place.
static void note_places(EpisodeScan *scan, const Sample *sample)
{
    const EpisodeList *open = &scan->episodes.open;
    for (size_t index = 0; index < open->count; index++) {
        const Episode *episode = &open->items[index];
        const Key key = key_of(episode->identity, episode->started_nanoseconds);
        Place *place = key_map_get(&scan->places, key);
        if (place == NULL) {
            place = NEW(Place);
            key_map_put(&scan->places, key, place);
        } else if (row_signed(episode->best, FINDING_SEEN) !=
                   sample_moment(sample)->uptime_nanoseconds) {
            continue;
        }
        *place = monitor_place(scan->monitor);
    }
}

// Returns false where there is no sample for now.
static bool take_sample(EpisodeScan *scan)
{
    const Sample *sample = scan->has_ended ? NULL : monitor_advance(scan->monitor);
    if (sample == NULL) {
        return false;
    }
    const int64_t wall_nanoseconds = sample_moment(sample)->wall_nanoseconds;
    if (period_holds(replay_period(scan->bounds), wall_nanoseconds)) {
        episodes_watch(&scan->episodes, sample);
        episodes_add(&scan->episodes, sample);
        note_places(scan, sample);
        scan->share = replay_share_before(scan->bounds, wall_nanoseconds);
    } else {
        seek_period(scan, monitor_place(scan->monitor));
    }
    return true;
}

bool episode_scan_advance(EpisodeScan *scan)
{
    const int64_t deadline = clock_monotonic_nanoseconds() + slice_nanoseconds;
    bool has_news = scan->is_behind;
    do {
        scan->is_behind = take_sample(scan);
        has_news |= scan->is_behind;
    } while (scan->is_behind && clock_monotonic_nanoseconds() < deadline);
    const bool is_due = has_news && (!scan->is_behind || deadline >= scan->next_result_nanoseconds);
    if (is_due) {
        renew_result(scan);
    }
    return is_due;
}

const Sample *episode_scan_result(const EpisodeScan *scan)
{
    return scan->result;
}

double episode_scan_share(const EpisodeScan *scan)
{
    return scan->share;
}

Place episode_scan_place(const EpisodeScan *scan, const Reading *episode)
{
    return *(const Place *)key_map_get(&scan->places, episode->now->key);
}
