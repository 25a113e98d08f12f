#include "model/draft.h"
#include "tables/disk.h"
#include "tests/unit/support/expect.h"

static const Moment first_moment = {.uptime_nanoseconds = 10, .ticks_per_second = 100};
static const Moment later_moment = {.uptime_nanoseconds = 20, .ticks_per_second = 100};

static void write_disk(Draft *draft, uint64_t number, uint64_t reads)
{
    Row *row = draft_row(draft, &disk_table, (Key){number});
    row_set_string(row, DISK_NAME, "disk");
    row_set(row, DISK_READS, reads);
}

// Disks 1, 2 and 3, written out of order.
static int make_first(void **state)
{
    Draft *draft = draft_new(NULL, &first_moment);
    write_disk(draft, 3, 30);
    write_disk(draft, 1, 10);
    write_disk(draft, 2, 20);
    *state = (void *)draft_finish(draft);
    return 0;
}

static int release_first(void **state)
{
    snapshot_release(*state);
    return 0;
}

static const Row *disk_in(const Snapshot *snapshot, uint64_t number)
{
    return table_find(snapshot_table(snapshot, &disk_table), (Key){number});
}

static void afresh_drops_the_unmentioned_and_shares_the_unchanged(void **state)
{
    Draft *draft = draft_new(*state, &later_moment);
    write_disk(draft, 1, 10);
    write_disk(draft, 3, 31);
    const Snapshot *next = draft_finish(draft);
    assert_ptr_equal(disk_in(next, 1), disk_in(*state, 1));
    assert_null(disk_in(next, 2));
    assert_int_equal(row_number(disk_in(next, 3), DISK_READS), 31);
    assert_int_equal(row_number(disk_in(*state, 3), DISK_READS), 30);
    snapshot_release(next);
}

static void amending_keeps_the_rest_also_after_settling(void **state)
{
    Draft *draft = draft_new(*state, &later_moment);
    draft_amend(draft, &disk_table);
    row_add(draft_row(draft, &disk_table, (Key){3}), DISK_READS, 5);
    draft_remove(draft, &disk_table, (Key){1});
    assert_null(draft_peek(draft, &disk_table, (Key){1}));
    assert_int_equal(table_count(draft_settle(draft, &disk_table)), 2);
    row_add(draft_row(draft, &disk_table, (Key){3}), DISK_READS, 2);
    const Snapshot *next = draft_finish(draft);
    assert_null(disk_in(next, 1));
    assert_ptr_equal(disk_in(next, 2), disk_in(*state, 2));
    assert_int_equal(row_number(disk_in(next, 3), DISK_READS), 37);
    assert_string_equal(row_text(disk_in(next, 3), DISK_NAME), "disk");
    snapshot_release(next);
}

// A few edits are sorted as they come, and many are indexed; every count in between must agree.
static void rows_written_twice_in_any_order_come_out_once_and_sorted(void **)
{
    enum { MOST_DISKS = 150, SHUFFLING_PRIME = 151 };
    for (uint64_t count = 1; count <= MOST_DISKS; count++) {
        Draft *draft = draft_new(NULL, &first_moment);
        for (uint64_t turn = 0; turn < 2 * count; turn++) {
            const uint64_t number = turn * SHUFFLING_PRIME % count;
            row_add(draft_row(draft, &disk_table, (Key){number}), DISK_READS, number);
        }
        const Table *disks = draft_settle(draft, &disk_table);
        assert_int_equal(table_count(disks), count);
        for (uint64_t number = 0; number < count; number++) {
            assert_int_equal(disks->rows.items[number]->key.major, number);
            assert_int_equal(row_number(disks->rows.items[number], DISK_READS), 2 * number);
        }
        snapshot_release(draft_finish(draft));
    }
}

static void a_carried_table_keeps_its_time_and_an_untouched_one_is_absent(void **state)
{
    Draft *draft = draft_new(*state, &later_moment);
    draft_carry(draft, &disk_table);
    const Snapshot *carried = draft_finish(draft);
    assert_int_equal(snapshot_table(carried, &disk_table)->read_nanoseconds, 10);
    const Snapshot *empty = draft_finish(draft_new(carried, &later_moment));
    assert_null(snapshot_table(empty, &disk_table));
    snapshot_release(carried);
    snapshot_release(empty);
}

static void a_kept_row_is_copied_only_when_it_is_shared_and_changes(void **state)
{
    const Row *shared = disk_in(*state, 1);
    Row *kept = (Row *)row_retain(shared);
    assert_false(row_update_many(&kept, DISK_READS, &(uint64_t){10}, 1));
    assert_ptr_equal(kept, shared);
    assert_true(row_update_many(&kept, DISK_READS, &(uint64_t){11}, 1));
    assert_int_equal(row_number(shared, DISK_READS), 10);
    const Row *own = kept;
    assert_ptr_equal(row_edit(&kept), own);
    row_release(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(afresh_drops_the_unmentioned_and_shares_the_unchanged),
        cmocka_unit_test(amending_keeps_the_rest_also_after_settling),
        cmocka_unit_test(rows_written_twice_in_any_order_come_out_once_and_sorted),
        cmocka_unit_test(a_carried_table_keeps_its_time_and_an_untouched_one_is_absent),
        cmocka_unit_test(a_kept_row_is_copied_only_when_it_is_shared_and_changes),
    };
    return cmocka_run_group_tests(tests, make_first, release_first);
}
