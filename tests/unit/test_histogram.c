#include "collectors/probes/bpf/histogram.h"
#include "tables/probes/durations.h"
#include "tests/unit/support/expect.h"

#include <stdlib.h>

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

TEST(percentiles_are_within_half_a_step)
{
    constexpr int EVENTS = 1000;
    uint64_t seed = 1;
    for (int round = 0; round < 50; round++) {
        Histogram halves[2] = {};
        uint64_t durations[EVENTS];
        for (size_t index = 0; index < EVENTS; index++) {
            durations[index] = 250 + roll(&seed, (uint64_t)1 << (1 + roll(&seed, 37)));
            histogram_add(&halves[index % 2], durations[index]);
        }
        histogram_merge(&halves[0], &halves[1]);
        qsort(durations, EVENTS, sizeof durations[0], compare_numbers);
        assert_int_equal(histogram_count(halves), EVENTS);
        assert_int_equal(~halves[0].shortest_inverted, durations[0]);
        for (size_t rank = 1; rank <= EVENTS; rank += 9) {
            const uint64_t found =
                histogram_percentile_nanoseconds(halves, ((double)rank - 0.5) / EVENTS);
            assert_true(fabs((double)found / (double)durations[rank - 1] - 1) < 0.035);
        }
    }
}

TEST(buckets_are_powers_of_two_of_microseconds)
{
    Histogram histogram = {};
    const uint64_t durations[] = {1000, 1999, 2000, 8000};
    for (size_t index = 0; index < LENGTH_OF(durations); index++) {
        histogram_add(&histogram, durations[index]);
    }
    const Table *buckets = histogram_buckets(&histogram);
    const uint64_t counts[] = {2, 1, 0, 1};
    assert_int_equal(table_count(buckets), LENGTH_OF(counts));
    for (size_t index = 0; index < LENGTH_OF(counts); index++) {
        assert_int_equal(row_number(buckets->rows.items[index], BUCKET_FROM), 1000U << index);
        assert_int_equal(row_number(buckets->rows.items[index], BUCKET_TO), 2000U << index);
        assert_int_equal(row_number(buckets->rows.items[index], BUCKET_COUNT), counts[index]);
    }
    table_release(buckets);
}

TEST(the_ends_take_nothing_and_a_day)
{
    const uint64_t day = UINT64_C(86400000000000);
    Histogram histogram = {};
    histogram_add(&histogram, 0);
    histogram_add(&histogram, day);
    histogram_add(&histogram, day);
    const Table *buckets = histogram_buckets(&histogram);
    assert_int_equal(table_count(buckets), HISTOGRAM_OCTAVES);
    assert_int_equal(row_number(buckets->rows.items[HISTOGRAM_OCTAVES - 1], BUCKET_TO), day);
    table_release(buckets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_within_half_a_step),
        cmocka_unit_test(buckets_are_powers_of_two_of_microseconds),
        cmocka_unit_test(the_ends_take_nothing_and_a_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
