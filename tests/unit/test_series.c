#include "diagnose/growth.h"
#include "tests/unit/support/expect.h"

TEST(unknown_values_count_for_time_but_not_for_the_mean)
{
    Series series = {};
    assert_number(bucket_mean(series_whole(&series)), NAN);
    const double values[] = {NAN, 4, 10, 20};
    for (size_t index = 0; index < LENGTH_OF(values); index++) {
        series_add(&series, values[index], 1);
    }
    assert_number(bucket_mean(series_between(&series, 0, 1)), NAN);
    assert_number(bucket_mean(series_between(&series, 0, 2)), 4);
    assert_number(bucket_mean(series_between(&series, 2, 4)), 15);
    assert_number(bucket_lowest(series_whole(&series)), 4);
    series_free(&series);
}

TEST(the_halves_of_any_length_are_right_to_a_percent)
{
    Series series = {128};
    for (size_t count = 1; count <= 100000; count++) {
        const double seconds = (double)count;
        series_add(&series, seconds, 1);
        assert_true(series.buckets.count <= 128);
        if (count % 499 == 0) {
            const double earlier = bucket_mean(series_between(&series, 0, seconds / 2));
            const double later = bucket_mean(series_between(&series, seconds / 2, seconds));
            assert_true(fabs(earlier / seconds - 0.25) < 0.0025);
            assert_true(fabs(later / seconds - 0.75) < 0.0025);
            assert_number(bucket_mean(series_between(&series, seconds - 1, seconds)), seconds);
        }
    }
    series_free(&series);
}

TEST(a_floor_rises_under_a_saw_but_a_saw_or_a_leap_is_no_rise)
{
    Series saw = {32};
    Series leaking_saw = {32};
    Series leap = {32};
    for (int second = 0; second < 36000; second++) {
        series_add(&saw, second % 100, 1);
        series_add(&leaking_saw, second % 100 + second * 0.5, 1);
        series_add(&leap, second > 20000, 1);
    }
    assert_number(rise_of_floor(&saw, 36000), 0);
    assert_number(rise_of_floor(&leap, 36000), 0);
    assert_true(fabs(rise_of_floor(&leaking_saw, 36000) - 0.5) < 0.075);
    series_free(&saw);
    series_free(&leaking_saw);
    series_free(&leap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_values_count_for_time_but_not_for_the_mean),
        cmocka_unit_test(the_halves_of_any_length_are_right_to_a_percent),
        cmocka_unit_test(a_floor_rises_under_a_saw_but_a_saw_or_a_leap_is_no_rise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
