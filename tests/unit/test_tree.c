// Trees too deep for a fake machine.
#include "model/draft.h"
#include "query/query.h"
#include "tables/task.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

constexpr int CHAIN_LENGTH = 30000;
constexpr int PAGE_BYTES = 4096;

// Each process holds a page, and is the child of the one before it.
static const Snapshot *chain(int32_t parent_of_first)
{
    Draft *draft = draft_new(NULL, &(Moment){.ticks_per_second = 100, .page_bytes = PAGE_BYTES});
    for (int32_t pid = 1; pid <= CHAIN_LENGTH; pid++) {
        Row *row = draft_row(draft, &process_table, process_key(pid, 0));
        row_set_signed(row, TASK_PID, pid);
        row_set_signed(row, TASK_PARENT, pid > 1 ? pid - 1 : parent_of_first);
        row_set(row, TASK_RESIDENT, 1);
    }
    return draft_finish(draft);
}

static void check_chain(int32_t parent_of_first)
{
    const Snapshot *snapshot = chain(parent_of_first);
    Sample *sample = sample_new(snapshot);
    Folds folds = {};
    const Query query = {&process_table, natural_order(&task_pid), .tree = {task_parent, &folds}};
    Selection selection = {};

    query_run(&query, sample, &selection);
    assert_int_equal(selection.rows.count, CHAIN_LENGTH);
    assert_int_equal(selection.branches.items[CHAIN_LENGTH - 1]->depth, CHAIN_LENGTH - 1);

    folds_toggle_all(&folds);
    query_run(&query, sample, &selection);
    assert_int_equal(selection.rows.count, 2);
    assert_true(reading_number(selection.rows.items[0], &task_res_bytes) == PAGE_BYTES);
    assert_true(reading_number(selection.rows.items[1], &task_res_bytes) ==
                (CHAIN_LENGTH - 1) * PAGE_BYTES);

    selection_free(&selection);
    sample_free(sample);
    snapshot_release(snapshot);
}

static void a_long_chain_is_listed_and_summed(void **)
{
    check_chain(0);
}

static void so_is_one_that_closes_on_itself(void **)
{
    check_chain(CHAIN_LENGTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_chain_is_listed_and_summed),
        cmocka_unit_test(so_is_one_that_closes_on_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
