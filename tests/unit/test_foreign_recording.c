// A recording from a machine with 64 KiB pages.
#include "model/draft.h"
#include "model/sample.h"
#include "tables/memory.h"
#include "tests/unit/support/made_up_past.h"

#include "tests/unit/support/expect.h"

// Each second, it swaps in three pages.
static Buffer foreign_recording(void)
{
    Snapshots snapshots = {};
    for (uint64_t second = 0; second < 2; second++) {
        const Moment moment = moment_at((int64_t)second);
        Draft *draft = draft_new(NULL, &moment);
        row_set(draft_only_row(draft, &memory_table), MEMORY_SWAPPED_IN, 3 * second);
        ARRAY_PUSH(&snapshots, draft_finish(draft));
    }
    const Buffer recording = recording_of(&snapshots);
    snapshots_free(&snapshots);
    return recording;
}

TEST(values_use_the_units_of_the_machine_that_recorded_them)
{
    Buffer recording = foreign_recording();
    Store *store = store_of(&recording);
    History *history = history_new(store, &(HistorySettings){});
    Sample *first = sample_new(history_next(history)->snapshot);
    Sample *second = sample_replace(first, history_next(history)->snapshot);

    assert_number(sample_number(second, &memory_swap_in_bytes_per_s), 3 * 65536);
    assert_unknown(sample_number(second, &memory_swap_out_bytes_per_s)); // It was not recorded.

    sample_free(second);
    history_free(history);
    store->close(store);
    buffer_free(&recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_use_the_units_of_the_machine_that_recorded_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
