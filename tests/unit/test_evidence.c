// From a rule's call to a probe's table in a snapshot, and from there into a recording.
#include "base/clock.h"
#include "collectors/sampler/sampler.h"
#include "diagnose/inquiry.h"
#include "history/codec/probe_pace.h"
#include "tables/probes/probe.h"
#include "tables/probes/profile.h"
#include "tables/probes/stacks.h"
#include "tables/socket.h"
#include "tests/unit/support/made_up_past.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

// Last, because cmocka has a fail() of its own.
#include "tests/unit/support/expect.h"

static Request hottest_functions(void)
{
    return (Request){table_bit(&function_table), .target.pid = getpid()};
}

// As a rule does at that second.
static void call_at(EvidenceCalls *calls, int64_t second, Request request)
{
    const Moment moment = moment_at(second);
    const Snapshot *snapshot = snapshot_new(&moment);
    Sample *sample = sample_new(snapshot);
    call_for(&(Inquiry){.latest = sample, .calls = calls}, STEP_PROCESSES, request);
    sample_free(sample);
    snapshot_release(snapshot);
}

static Wants wants_at(EvidenceCalls *calls, int64_t second)
{
    Wants wants = {};
    calls_want(calls, &(Episodes){}, &default_thresholds, moment_at(second).uptime_nanoseconds,
               &wants);
    return wants;
}

TEST(probes_and_sockets_are_called_for_alike)
{
    EvidenceCalls calls = {};
    for (int64_t second = 0; second < 2; second++) {
        call_at(&calls, second, sockets_request());
        call_at(&calls, second, hottest_functions());
    }
    const Wants wants = wants_at(&calls, 2);
    assert_true(wants_table(&wants, &socket_table) && wants_detail(&wants, DETAIL_SOCKET_OWNERS));
    assert_int_equal(wants.probe_count, 1);
    assert_int_equal(wants.probes[0].target.pid, getpid());

    const Wants later = wants_at(&calls, 1 + (int64_t)ceil(default_thresholds.hold_seconds));
    assert_true(later.tables == 0 && later.details == 0 && later.probe_count == 0);
    free(calls.items);
}

TEST(a_brief_probe_runs_ever_more_seldom_whatever_its_target)
{
    EvidenceCalls calls = {};
    const int64_t starts[] = {0, 10, 30, 70, 150, 310, 610, 910};
    uint32_t run_id = 0;
    for (int64_t second = 0; second <= starts[LENGTH_OF(starts) - 1]; second++) {
        Request request = hottest_functions();
        request.target.pid = (pid_t)second + 1;
        request.seconds = 1;
        call_at(&calls, second, request);
        const Wants wants = wants_at(&calls, second);
        run_id += second == starts[run_id + 1];
        assert_int_equal(wants.probe_count, 1);
        assert_int_equal(wants.probes[0].run_id, run_id);
        assert_int_equal(wants.probes[0].target.pid, starts[run_id] + 1);
    }
    free(calls.items);
}

// Spins meanwhile, to give a profile something to see. NULL after ten seconds.
static const Snapshot *await_snapshot(Sampler *sampler, bool (*is_awaited)(const Snapshot *))
{
    const int64_t deadline = clock_monotonic_nanoseconds() + 10 * NANOSECONDS_PER_SECOND;
    while (clock_monotonic_nanoseconds() < deadline) {
        if (poll(&(struct pollfd){sampler_descriptor(sampler), POLLIN}, 1, 0) <= 0) {
            continue;
        }
        const Snapshot *snapshot = sampler_take(sampler);
        if (snapshot != NULL && is_awaited(snapshot)) {
            return snapshot;
        }
        snapshot_release(snapshot);
    }
    return NULL;
}

static bool is_over(const Snapshot *snapshot)
{
    return probe_state_of(probe_row(snapshot, "profile")) > PROBE_RUNNING;
}

static bool has_no_probe(const Snapshot *snapshot)
{
    return snapshot_table(snapshot, &probe_table) == NULL;
}

TEST(a_call_runs_the_probe_for_its_time_and_the_results_stay_until_it_lapses)
{
    Request request = hottest_functions();
    request.seconds = 0.3;
    EvidenceCalls calls = {};
    call_at(&calls, 0, request);
    const Wants wants = wants_at(&calls, 0);
    Sampler *sampler = sampler_start(&(SamplerSettings){0.05}, &wants, &(Error){});
    assert_non_null(sampler);
    const Snapshot *with = await_snapshot(sampler, is_over);
    const Wants later = wants_at(&calls, 3600);
    sampler_want(sampler, &later);
    const Snapshot *without = await_snapshot(sampler, has_no_probe);
    sampler_stop(sampler);
    free(calls.items);

    assert_non_null(with);
    assert_non_null(without);
    assert_null(snapshot_table(without, &function_table));
    const Row *status = probe_row(with, "profile");
    const bool is_refused = probe_state_of(status) == PROBE_FAILED;
    if (is_refused) {
        print_message("%s\n", row_text(status, PROBE_REASON));
    } else {
        assert_int_equal(probe_state_of(status), PROBE_ENDED);
        assert_true(row_signed(status, PROBE_ELAPSED) >= nanoseconds_from_seconds(0.3));
        assert_true(table_count(snapshot_table(with, &function_table)) > 0);
        assert_null(snapshot_table(with, &frame_table));
    }
    snapshot_release(with);
    snapshot_release(without);
    if (is_refused) {
        skip();
    }
}

static const Snapshot *results_at(int64_t second, uint32_t run_id, size_t frames)
{
    const Moment moment = moment_at(second);
    Snapshot *snapshot = snapshot_new(&moment);
    Table *runs = table_new(&probe_table);
    row_set(table_append(runs), PROBE_RUN_ID, run_id);
    snapshot_put(snapshot, runs);
    Table *table = table_new(&frame_table);
    while (table->rows.count < frames) {
        table_append(table);
    }
    snapshot_put(snapshot, table);
    snapshot_put(snapshot, table_new(&socket_table));
    return snapshot;
}

// How often in a minute results of that size are recorded anew.
static size_t count_recorded(size_t frames, bool are_runs_new)
{
    ProbePace pace = {};
    const Snapshot *recorded = NULL;
    size_t count = 0;
    for (uint32_t second = 0; second < 60; second++) {
        const Snapshot *snapshot = results_at(second, are_runs_new ? second : 1, frames);
        const Snapshot *next = probe_pace_apply(&pace, recorded, snapshot);
        const Table *table = snapshot_table(next, &frame_table);
        const bool is_new = table == snapshot_table(snapshot, &frame_table);
        assert_true(is_new || table == snapshot_table(recorded, &frame_table));
        assert_ptr_equal(snapshot_table(next, &socket_table),
                         snapshot_table(snapshot, &socket_table));
        count += is_new;
        snapshot_release(snapshot);
        snapshot_release(recorded);
        recorded = next;
    }
    snapshot_release(recorded);
    return count;
}

TEST(larger_results_are_recorded_more_seldom)
{
    assert_int_equal(count_recorded(50, false), 60);
    assert_int_equal(count_recorded(999, false), 6);
    assert_int_equal(count_recorded(999, true), 60);
    assert_int_equal(count_recorded(5000, false), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probes_and_sockets_are_called_for_alike),
        cmocka_unit_test(a_brief_probe_runs_ever_more_seldom_whatever_its_target),
        cmocka_unit_test(a_call_runs_the_probe_for_its_time_and_the_results_stay_until_it_lapses),
        cmocka_unit_test(larger_results_are_recorded_more_seldom),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
