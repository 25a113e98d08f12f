#include "diagnose/recurrence.h"
#include "tests/unit/support/expect.h"

typedef struct Wave {
    double floor;
    double peak;
    double period_seconds;
    double length_seconds;
    double phase_seconds;
} Wave;

// What samples of a second would show of it.
static void add_wave(Series *series, Wave wave, int seconds)
{
    constexpr int steps = 100;
    for (int second = 0; second < seconds; second++) {
        double sum = 0;
        for (int step = 0; step < steps; step++) {
            const double time = second + (step + 0.5) / steps + wave.phase_seconds;
            sum += fmod(time, wave.period_seconds) < wave.length_seconds ? wave.peak : wave.floor;
        }
        series_add(series, sum / steps, 1);
    }
}

static void add_steady(Series *series, double value, int seconds)
{
    add_wave(series, (Wave){value, value, 1}, seconds);
}

// Frees the series.
static bool recurs(Series *series)
{
    Recurrence found = recurrence_find(series, 20);
    const bool has_bursts = found.bursts.count > 0;
    recurrence_free(&found);
    series_free(series);
    return has_bursts;
}

TEST(the_period_and_area_are_found_at_any_phase)
{
    const Wave waves[] = {{0, 100, 3, 1}, {50, 100, 3, 1}, {10, 100, 3.3, 1}, {5, 100, 12, 4}};
    for (size_t index = 0; index < LENGTH_OF(waves); index++) {
        for (int tenths = 0; tenths < 30; tenths++) {
            Wave wave = waves[index];
            wave.phase_seconds = tenths * wave.period_seconds / 30;
            Series series = {};
            add_wave(&series, wave, (int)ceil(3.3 * wave.period_seconds));
            Recurrence found = recurrence_find(&series, 20);
            assert_true(found.is_regular);
            assert_true(fabs(found.period_seconds / wave.period_seconds - 1) < 0.15);
            const double area = (wave.peak - wave.floor) * wave.length_seconds;
            assert_true(fabs(found.area / area - 1) < 0.3);
            recurrence_free(&found);
            series_free(&series);
        }
    }
}

TEST(bursts_are_found_above_a_floor_that_has_risen)
{
    Series series = {};
    add_steady(&series, 0, 45);
    add_wave(&series, (Wave){50, 100, 3, 1, 0.5}, 15);
    assert_true(recurs(&series));
}

TEST(ripples_two_bursts_and_bursts_that_have_given_way_do_not_recur)
{
    Series series = {};
    add_wave(&series, (Wave){40, 55, 3, 1}, 30);
    assert_false(recurs(&series));
    add_wave(&series, (Wave){0, 100, 5, 1}, 10);
    assert_false(recurs(&series));
    for (int level = 0; level <= 100; level += 100) {
        add_wave(&series, (Wave){0, 100, 3, 1}, 15);
        add_steady(&series, level, 10);
        assert_false(recurs(&series));
    }
    add_steady(&series, NAN, 10);
    assert_false(recurs(&series));
}

TEST(many_bursts_recur_at_uneven_gaps_too)
{
    Series series = {};
    const int gaps[] = {2, 9, 3, 12, 2, 7, 1};
    for (size_t index = 0; index < LENGTH_OF(gaps); index++) {
        add_steady(&series, 100, 1);
        add_steady(&series, 0, gaps[index]);
    }
    Recurrence found = recurrence_find(&series, 20);
    assert_int_equal(found.bursts.count, LENGTH_OF(gaps));
    assert_false(found.is_regular);
    recurrence_free(&found);
    series_free(&series);
}

TEST(only_what_rises_with_the_bursts_goes_with_them)
{
    Series whole = {};
    Series source = {};
    Series squeezed = {};
    Series newcomer = {};
    add_wave(&whole, (Wave){50, 100, 3, 1, 1}, 12);
    add_wave(&source, (Wave){0, 160, 3, 1, 1}, 12);
    add_wave(&squeezed, (Wave){100, 40, 3, 1, 1}, 12);
    add_steady(&newcomer, NAN, 5);
    add_steady(&newcomer, 100, 7);
    Recurrence found = recurrence_find(&whole, 20);
    assert_number(recurrence_compare(&found, &source).area, 160);
    assert_int_equal(recurrence_compare(&found, &source).with_count, 4);
    assert_number(recurrence_compare(&found, &squeezed).area, 0);
    assert_number(recurrence_compare(&found, &newcomer).area, 0);
    recurrence_free(&found);
    series_free(&whole);
    series_free(&source);
    series_free(&squeezed);
    series_free(&newcomer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_period_and_area_are_found_at_any_phase),
        cmocka_unit_test(bursts_are_found_above_a_floor_that_has_risen),
        cmocka_unit_test(ripples_two_bursts_and_bursts_that_have_given_way_do_not_recur),
        cmocka_unit_test(many_bursts_recur_at_uneven_gaps_too),
        cmocka_unit_test(only_what_rises_with_the_bursts_goes_with_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
