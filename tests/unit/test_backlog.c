// Snapshots that wait for a disk: their order, their rates, and the bound on them.
#include "history/backlog.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/made_up_past.h"

enum { COUNT = 600 };

static void add_range(Backlog *backlog, const Snapshots *snapshots, size_t first, size_t end)
{
    for (size_t index = first; index < end; index++) {
        backlog_add(backlog, snapshots->items[index]);
    }
}

static void expect_range(Backlog *backlog, const Snapshots *snapshots, size_t first, size_t end)
{
    for (size_t index = first; index < end; index++) {
        const Snapshot *taken = backlog_take(backlog);
        assert_true(snapshots_are_alike(taken, snapshots->items[index]));
        assert_int_equal(snapshot_moment(taken)->is_baseline,
                         snapshot_moment(snapshots->items[index])->is_baseline);
        snapshot_release(taken);
    }
}

TEST(all_come_out_in_order_and_with_their_rates)
{
    Snapshots snapshots = wild_snapshots(1, COUNT);
    Backlog backlog = {SIZE_MAX};
    add_range(&backlog, &snapshots, 0, 200);
    expect_range(&backlog, &snapshots, 0, 100);
    add_range(&backlog, &snapshots, 200, 300);
    expect_range(&backlog, &snapshots, 100, 300);
    assert_null(backlog_take(&backlog));
    assert_null(backlog.ring);
    add_range(&backlog, &snapshots, 300, COUNT);
    expect_range(&backlog, &snapshots, 300, COUNT);
    assert_null(backlog_take(&backlog));
    assert_int_equal(backlog.lost_count, 0);
    backlog_free(&backlog);
    snapshots_free(&snapshots);
}

TEST(beyond_the_budget_the_oldest_are_lost_and_counted)
{
    Snapshots snapshots = wild_snapshots(2, COUNT);
    Backlog backlog = {.budget_bytes = 1};
    add_range(&backlog, &snapshots, 0, COUNT);
    expect_range(&backlog, &snapshots, 0, BACKLOG_UNPACKED);
    size_t kept = 0;
    bool has_newest = false;
    for (const Snapshot *taken; (taken = backlog_take(&backlog)) != NULL; kept++) {
        assert_true(kept > 0 || snapshot_moment(taken)->is_baseline);
        has_newest = snapshots_are_alike(taken, snapshots.items[COUNT - 1]);
        snapshot_release(taken);
    }
    assert_true(has_newest);
    assert_true(kept <= 256); // two groups
    assert_int_equal(backlog.lost_count, COUNT - BACKLOG_UNPACKED - kept);
    backlog_free(&backlog);
    snapshots_free(&snapshots);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_come_out_in_order_and_with_their_rates),
        cmocka_unit_test(beyond_the_budget_the_oldest_are_lost_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
