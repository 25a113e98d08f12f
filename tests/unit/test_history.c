// Reading forward, seeking and getting past damage, in recordings and in the ring.
#include "base/clock.h"
#include "history/groups.h"
#include "history/scanner.h"
#include "tests/unit/support/made_up_past.h"

#include <sys/param.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { COUNT = 300, GROUP = 128, DAY = 86400 };

typedef struct Fixture {
    Snapshots snapshots;
    Buffer recording;
    size_t ends[COUNT]; // of each snapshot's frame
} Fixture;

typedef struct Replayed {
    bool has[COUNT];
    size_t count;
    size_t messages;
} Replayed;

static int64_t second_of(const Entry *entry)
{
    const int64_t wall = snapshot_moment(entry->snapshot)->wall_nanoseconds;
    return (wall - NEW_YEAR_NANOSECONDS) / NANOSECONDS_PER_SECOND;
}

static void count_message(void *context, const char *message)
{
    assert_non_null(strstr(message, "memory: skipped "));
    ((Replayed *)context)->messages++;
}

// Whatever comes out must be right, and no rate may span what is missing.
static Replayed replay(const Fixture *fixture, const Buffer *recording)
{
    Replayed replayed = {};
    Store *store = store_of(recording);
    History *history =
        history_new(store, &(HistorySettings){.listener = {count_message, &replayed}});
    for (const Entry *entry; (entry = history_next(history)) != NULL; replayed.count++) {
        const int64_t index = second_of(entry);
        assert_true(snapshots_are_alike(entry->snapshot, fixture->snapshots.items[index]));
        assert_int_equal(snapshot_moment(entry->snapshot)->is_baseline,
                         index == 0 || !replayed.has[index - 1]);
        replayed.has[index] = true;
    }
    history_free(history);
    store->close(store);
    return replayed;
}

static size_t whole_before(const Fixture *fixture, size_t offset)
{
    size_t count = 0;
    while (count < COUNT && fixture->ends[count] <= offset) {
        count++;
    }
    return count;
}

static void a_cut_loses_only_the_frame_that_it_goes_through(void **state)
{
    const Fixture *fixture = *state;
    uint64_t seed = 1;
    for (int round = 0; round < 40; round++) {
        Buffer cut = fixture->recording;
        cut.length =
            fixture->ends[seeded_next(&seed) % COUNT] - 1 - (size_t)(seeded_next(&seed) % 35);
        const Replayed replayed = replay(fixture, &cut);
        assert_int_equal(replayed.count, whole_before(fixture, cut.length));
        assert_int_equal(replayed.messages, 1);
    }
}

static void damage_costs_the_rest_of_its_group_at_most(void **state)
{
    const Fixture *fixture = *state;
    uint64_t seed = 2;
    for (int round = 0; round < 120; round++) {
        Buffer damaged = {allocate(fixture->recording.length), fixture->recording.length};
        memcpy(damaged.bytes, fixture->recording.bytes, damaged.length);
        const size_t at =
            round < 40 ? (size_t)round * 3 : (size_t)(seeded_next(&seed) % damaged.length);
        const size_t length = round % 4 == 0 ? MIN(4096, damaged.length - at) : 1;
        memset(damaged.bytes + at, length > 1 ? 0 : damaged.bytes[at] ^ 1 << round % 8, length);
        const Replayed replayed = replay(fixture, &damaged);
        const size_t resumes = (whole_before(fixture, at + length - 1) / GROUP + 1) * GROUP;
        for (size_t index = 0; index < COUNT; index++) {
            assert_true(replayed.has[index] ||
                        (index >= whole_before(fixture, at) && index < resumes));
        }
        assert_int_equal(replayed.messages, 1);
        buffer_free(&damaged);
    }
}

static void a_follower_waits_for_the_rest_of_a_frame(void **state)
{
    const Fixture *fixture = *state;
    Buffer growing = {fixture->recording.bytes};
    Store *store = store_of(&growing);
    Replayed replayed = {};
    History *history = history_new(store, &(HistorySettings){true, {count_message, &replayed}});
    while (growing.length < fixture->recording.length) {
        growing.length = MIN(growing.length + 17, fixture->recording.length);
        while (history_next(history) != NULL) {
            replayed.count++;
        }
        assert_int_equal(replayed.count, whole_before(fixture, growing.length));
    }
    assert_int_equal(replayed.messages, 0);
    history_free(history);
    store->close(store);
}

// Returns the entry that was sought, and says how many led up to it.
static const Entry *seek(History *history, int64_t second, size_t *leading)
{
    assert_true(history_seek(history, moment_at(second).wall_nanoseconds));
    const Entry *entry = NULL;
    for (*leading = 0; (entry = history_next(history))->is_leading;) {
        ++*leading;
    }
    return entry;
}

static void a_seek_starts_a_minute_early(void **state)
{
    const Fixture *fixture = *state;
    Store *store = store_of(&fixture->recording);
    History *history = history_new(store, &(HistorySettings){});
    for (int64_t second = COUNT - 1; second >= 0; second -= 7) {
        size_t leading = 0;
        const Entry *entry = seek(history, second, &leading);
        assert_true(snapshots_are_alike(entry->snapshot, fixture->snapshots.items[second]));
        assert_in_range(leading, MIN(second, 60), MIN(second, 65));

        Place before;
        assert_int_equal(store_find_before(store, entry->place, &before), second > 0);
        assert_true(second < 2 || second % GROUP == 1 ||
                    before.offset == fixture->ends[second - 2]);
    }
    assert_false(history_seek(history, moment_at(COUNT).wall_nanoseconds));
    history_free(history);
    store->close(store);
}

// The clock is set back by six hours at noon, so the day ends at 18:00.
static void seeking_in_a_day_reads_little_although_the_clock_went_back(void **)
{
    Ring *ring = ring_new((RingLimits){SIZE_MAX});
    for (int64_t second = 0; second < DAY; second++) {
        Moment moment = moment_at(second);
        moment.wall_nanoseconds -= second >= DAY / 2 + 7 ? DAY / 4 * NANOSECONDS_PER_SECOND : 0;
        const Snapshot *snapshot = snapshot_new(&moment);
        ring_append(ring, snapshot);
        snapshot_release(snapshot);
    }
    Buffer recording = {};
    for (uint64_t offset = 0; ring_copy_group(ring, &offset, &recording);) {
    }
    ring_release(ring);
    Store *store = store_of(&recording);
    History *history = history_new(store, &(HistorySettings){});
    for (int64_t second = 1; second < DAY * 3 / 4; second += 1801) {
        const size_t reads = store_reads(store);
        const Entry *entry = seek(history, second, &(size_t){});
        const int64_t passed = second < DAY / 2 + 7 ? second : second + DAY / 4;
        assert_int_equal(second_of(entry), second);
        assert_int_equal(snapshot_moment(entry->snapshot)->uptime_nanoseconds,
                         moment_at(passed).uptime_nanoseconds);
        assert_in_range(store_reads(store) - reads, 1, DAY / GROUP + 20);
    }
    history_free(history);
    store->close(store);
    buffer_free(&recording);
}

static void the_ring_gives_up_whole_groups_and_a_reader_moves_on(void **)
{
    Snapshots snapshots = wild_snapshots(3, 1500);
    const size_t budget = 400 << 10;
    Ring *ring = ring_new((RingLimits){budget});
    Store *store = ring_store(ring);
    History *history = history_new(store, &(HistorySettings){.follows = true});
    for (size_t index = 0; index < snapshots.count; index++) {
        ring_append(ring, snapshots.items[index]);
        const Extent extent = store->volume(store, 0).extent;
        assert_in_range(extent.end - extent.begin, extent.begin > 0 ? budget / 2 : 1, budget);
        if (index == 0) {
            assert_non_null(history_next(history));
        }
    }
    const int64_t first = second_of(history_next(history));
    assert_true(first > 0 && first % GROUP == 0);
    for (size_t index = (size_t)first + 1; index < snapshots.count; index++) {
        assert_true(snapshots_are_alike(history_next(history)->snapshot, snapshots.items[index]));
    }
    assert_null(history_next(history));
    history_free(history);
    store->close(store);
    ring_release(ring);
    snapshots_free(&snapshots);
}

// Of 1,500 snapshots, one a second.
static int64_t seconds_kept(RingLimits limits)
{
    Snapshots snapshots = wild_snapshots(3, 1500);
    Ring *ring = ring_new(limits);
    for (size_t index = 0; index < snapshots.count; index++) {
        ring_append(ring, snapshots.items[index]);
    }
    Store *store = ring_store(ring);
    History *history = history_new(store, &(HistorySettings){});
    const int64_t first = second_of(history_next(history));
    history_free(history);
    store->close(store);
    ring_release(ring);
    snapshots_free(&snapshots);
    return 1500 - first;
}

static void the_ring_keeps_enough_time_and_no_more(void **)
{
    assert_in_range(seconds_kept((RingLimits){SIZE_MAX, 600}), 600, 600 + 2 * GROUP);
    assert_int_equal(seconds_kept((RingLimits){SIZE_MAX, 600, .least_bytes = SIZE_MAX}), 1500);
    assert_in_range(seconds_kept((RingLimits){1, 600}), 1, 2 * GROUP);
}

static int record(void **state)
{
    Fixture *fixture = *state = NEW(Fixture);
    fixture->snapshots = wild_snapshots(7, COUNT);
    fixture->recording = recording_of(&fixture->snapshots);
    Scanner scanner = {store_of(&fixture->recording)};
    size_t count = 0;
    for (Frame frame; scanner_next(&scanner, &frame); count += frame_holds_snapshot(&frame)) {
        fixture->ends[count] = (size_t)scanner.place.offset;
    }
    scanner_free(&scanner);
    scanner.store->close(scanner.store);
    return count != COUNT;
}

static int forget(void **state)
{
    Fixture *fixture = *state;
    snapshots_free(&fixture->snapshots);
    buffer_free(&fixture->recording);
    free(fixture);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_loses_only_the_frame_that_it_goes_through),
        cmocka_unit_test(damage_costs_the_rest_of_its_group_at_most),
        cmocka_unit_test(a_follower_waits_for_the_rest_of_a_frame),
        cmocka_unit_test(a_seek_starts_a_minute_early),
        cmocka_unit_test(seeking_in_a_day_reads_little_although_the_clock_went_back),
        cmocka_unit_test(the_ring_gives_up_whole_groups_and_a_reader_moves_on),
        cmocka_unit_test(the_ring_keeps_enough_time_and_no_more),
    };
    return cmocka_run_group_tests(tests, record, forget);
}
