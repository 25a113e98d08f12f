// The dashboard's feed, with a sampler that always has another snapshot waiting. That is how the
// real one looks when diagnosing a sample takes longer than the interval.
#include "base/clock.h"
#include "model/draft.h"
#include "tests/unit/support/made_up_past.h"
#include "ui/tui/feeds/live.h"

#include "tests/unit/support/expect.h"

enum { PATIENCE_SECONDS = 20 };

struct Sampler {
    int64_t taken;
    int64_t deadline_nanoseconds;
};

static Sampler endless;

Sampler *sampler_start(const SamplerSettings *settings, const Wants *wants, Error *error)
{
    (void)settings, (void)wants, (void)error;
    endless.deadline_nanoseconds =
        clock_monotonic_nanoseconds() + PATIENCE_SECONDS * NANOSECONDS_PER_SECOND;
    return &endless;
}

const Snapshot *sampler_take(Sampler *sampler)
{
    if (clock_monotonic_nanoseconds() > sampler->deadline_nanoseconds) {
        fail_msg("the feed takes samples without end");
    }
    const Moment moment = moment_at(++sampler->taken);
    return draft_finish(draft_new(NULL, &moment));
}

bool sampler_has_ended(Sampler *)
{
    return false;
}

int sampler_descriptor(const Sampler *)
{
    return -1;
}

void sampler_want(Sampler *sampler, const Wants *wants)
{
    (void)sampler, (void)wants;
}

void sampler_set_interval(Sampler *sampler, double seconds)
{
    (void)sampler, (void)seconds;
}

void sampler_stop(Sampler *)
{
}

TEST(it_stops_for_the_keys_and_shows_the_latest_sample)
{
    Feed *feed = live_feed_open(&(MonitorSettings){}, &(Wants){}, 0, &(Error){});
    for (int turn = 0; turn < 2; turn++) {
        const int64_t taken_before = endless.taken;
        assert_true(feed->advance(feed));
        assert_true(endless.taken > taken_before);
        assert_int_equal(sample_moment(feed->sample)->wall_nanoseconds,
                         moment_at(endless.taken).wall_nanoseconds);
    }
    feed->close(feed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_stops_for_the_keys_and_shows_the_latest_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
