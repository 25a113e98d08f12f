#include "collectors/supplement.h"
#include "tables/cpu.h"
#include "tests/unit/support/expect.h"

// Amends a table of CPUs 0 and 1, as its own collector might, and joins the supplement.
static const Snapshot *join(Supplement *supplement, const Snapshot *previous)
{
    Draft *draft = draft_new(previous, &(Moment){});
    draft_amend(draft, &cpu_table);
    for (uint64_t cpu = 0; previous == NULL && cpu < 2; cpu++) {
        row_set(draft_row(draft, &cpu_table, (Key){cpu}), CPU_USER, 5);
    }
    supplement_join(supplement, draft);
    snapshot_release(previous);
    return draft_finish(draft);
}

static const Row *second_cpu(const Snapshot *snapshot)
{
    return table_find(snapshot_table(snapshot, &cpu_table), (Key){1});
}

TEST(a_supplement_reaches_only_its_own_columns_of_rows_that_exist)
{
    Supplement supplement = {{&cpu_table, CPU_FREQUENCY, CPU_MAX_FREQUENCY}};
    row_set(supplement_row(&supplement, (Key){1}), CPU_FREQUENCY, 2400);
    row_set(supplement_row(&supplement, (Key){1}), CPU_USER, 99);
    row_set(supplement_row(&supplement, (Key){2}), CPU_FREQUENCY, 800);
    const Snapshot *snapshot = join(&supplement, NULL);
    assert_int_equal(table_count(snapshot_table(snapshot, &cpu_table)), 2);
    assert_int_equal(supplement.rows.count, 1);
    assert_int_equal(row_number(second_cpu(snapshot), CPU_FREQUENCY), 2400);
    assert_int_equal(row_number(second_cpu(snapshot), CPU_USER), 5);

    supplement_clear(&supplement);
    snapshot = join(&supplement, snapshot);
    assert_false(row_knows(second_cpu(snapshot), CPU_FREQUENCY));
    snapshot_release(snapshot);
    supplement_free(&supplement);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_supplement_reaches_only_its_own_columns_of_rows_that_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
