#include "tables/cpu.h"
#include "tables/disk.h"
#include "tables/net.h"
#include "tables/system.h"
#include "tables/task.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/scene.h"
#include "time/period.h"

static const Sample *step(Scene *scene, double seconds, uint64_t reads)
{
    scene_begin(scene, seconds);
    scene_set(scene, &disk_table, 1, DISK_READS, reads);
    scene_set(scene, &disk_table, 1, DISK_IN_FLIGHT, reads / 10);
    scene_row(scene, &system_table, 0);
    return scene_end(scene);
}

// Intervals of 1, 1, 2 and 1 seconds, with 10, 0, 30 and 0 reads a second.
static const Reading *play(Scene *scene)
{
    step(scene, 0, 0);
    step(scene, 1, 10);
    step(scene, 1, 10);
    step(scene, 2, 70);
    return sample_find_major(step(scene, 1, 70), &disk_table, 1);
}

static void assert_series(const Scene *scene, const Reading *row, const Field *field,
                          const double expected[5])
{
    Series series = window_series(scene->window, row, field, 5);
    const size_t missing = 5 - series.buckets.count;
    for (size_t index = 0; index < 5; index++) {
        assert_number(index < missing ? NAN : bucket_mean(series.buckets.items[index - missing]),
                      expected[index]);
    }
    series_free(&series);
}

TEST(a_series_covers_the_intervals_at_rest)
{
    Scene scene = {};
    const Reading *disk = play(&scene);
    assert_series(&scene, disk, &disk_reads_per_s, (double[]){NAN, 10, 0, 30, 0});
    assert_series(&scene, disk, &disk_in_flight, (double[]){NAN, 1, 1, 7, 7});
    assert_series(&scene, NULL, &system_disk_requests_per_s, (double[]){NAN, 10, 0, 30, 0});
    scene_free(&scene);
}

TEST(a_mean_weighs_intervals_by_their_length)
{
    Scene scene = {};
    const Reading *disk = play(&scene);
    Series series = window_series(scene.window, disk, &disk_reads_per_s, 60);
    assert_number(bucket_mean(series_whole(&series)), 14);
    assert_number(bucket_highest(series_whole(&series)), 30);
    assert_number(series_seconds(&series), 5);
    series_free(&series);
    scene_free(&scene);
}

TEST(a_period_has_mean_rates_and_the_latest_gauges)
{
    Scene scene = {};
    play(&scene);
    assert_number(window_seconds_within(scene.window, 60), 5);
    assert_int_equal(window_count_within(scene.window, 3), 2);
    assert_number(number_at(scene_period(&scene, 3), 1, &disk_reads_per_s), 20);
    assert_number(number_at(scene_period(&scene, 60), 1, &disk_reads_per_s), 14);
    assert_number(number_at(scene_period(&scene, 60), 1, &disk_in_flight), 7);
    scene_free(&scene);
}

TEST(a_period_leaves_out_the_interval_in_which_a_row_was_remade)
{
    Scene scene = {};
    play(&scene);
    step(&scene, 1, 5);
    step(&scene, 1, 25);
    assert_number(number_at(scene_period(&scene, 60), 1, &disk_reads_per_s), 15);
    scene_free(&scene);
}

TEST(a_period_adds_the_rises_on_both_sides_of_a_wrap)
{
    Scene scene = {};
    uint32_t milliseconds = UINT32_MAX - 1200;
    for (int second = 0; second <= 6; second++, milliseconds += 500) {
        scene_begin(&scene, second > 0);
        scene_set(&scene, &disk_table, 1, DISK_BUSY_TIME, milliseconds);
        scene_end(&scene);
    }
    assert_number(number_at(scene_period(&scene, 60), 1, &disk_busy_pct), 50);
    assert_number(number_at(scene_period(&scene, 2), 1, &disk_busy_pct), 50);
    scene_free(&scene);
}

TEST(a_period_ignores_the_step_back_of_a_counter_that_jitters)
{
    Scene scene = {};
    const uint64_t ticks[] = {100, 110, 120, 115, 125, 135};
    for (size_t index = 0; index < LENGTH_OF(ticks); index++) {
        scene_begin(&scene, index > 0);
        scene_set(&scene, &cpu_table, 1, CPU_IOWAIT, ticks[index]);
        scene_end(&scene);
    }
    uint64_t rise = 0;
    const Reading *cpu = sample_find_major(scene_period(&scene, 60), &cpu_table, 1);
    assert_true(reading_raw_delta(cpu, CPU_IOWAIT, &rise));
    assert_int_equal(rise, 40);
    scene_free(&scene);
}

TEST(a_reboot_empties_it_and_old_samples_leave)
{
    Scene scene = {};
    for (uint64_t second = 0; second < 2 * (uint64_t)MAX_GRAPH_SAMPLES; second++) {
        step(&scene, 1, 3 * second);
    }
    assert_int_equal(window_count(scene.window), MAX_GRAPH_SAMPLES);
    assert_number(number_at(scene_period(&scene, 1e6), 1, &disk_reads_per_s), 3);
    scene.moment.boot_id++;
    step(&scene, 1, 0);
    assert_int_equal(window_count(scene.window), 0);
    scene_free(&scene);
}

TEST(past_peaks_are_what_they_were)
{
    Scene scene = {};
    for (uint64_t second = 0; second <= 5; second++) {
        scene_begin(&scene, 1);
        scene_row(&scene, &system_table, 0);
        scene_set(&scene, &net_table, 1, NET_RX, 0);
        for (uint64_t disk = 0; disk < 3000; disk++) {
            scene_set(&scene, &disk_table, disk, DISK_BUSY_TIME, second * (disk == 9 ? 400 : 1));
        }
        scene_end(&scene);
    }
    assert_series(&scene, NULL, &system_busiest_link_pct, (double[]){NAN, NAN, NAN, NAN, NAN});
    assert_series(&scene, NULL, &system_busiest_disk_pct, (double[]){40, 40, 40, 40, 40});
    assert_number(number_at(scene_period(&scene, 5), 9, &disk_busy_pct), 40);
    scene_free(&scene);
}

enum { BUSY_PROCESSES = 1000 };

// Process N uses N microseconds of CPU for each step so far; process 0 rests in odd steps.
static const Sample *busy_step(Scene *scene, uint64_t step)
{
    scene_begin(scene, 1);
    scene_set(scene, &process_table, 0, TASK_RUN_TIME, step / 2 * 10000);
    for (uint64_t pid = 1; pid < BUSY_PROCESSES; pid++) {
        scene_set(scene, &process_table, pid, TASK_RUN_TIME, pid * step * (step + 1) / 2);
    }
    return scene_end(scene);
}

TEST(every_row_keeps_its_minute_however_many_are_busy)
{
    Scene scene = {};
    busy_step(&scene, 0);
    window_set_reach(scene.window, 60, 0);
    const Sample *latest = NULL;
    for (uint64_t step = 1; step <= 100; step++) {
        latest = busy_step(&scene, step);
    }
    assert_series(&scene, sample_find_major(latest, &process_table, 0), &task_cpu_pct,
                  (double[]){1, 0, 1, 0, 1});
    const Sample *minute = scene_period(&scene, 60);
    for (uint64_t pid = 1; pid < BUSY_PROCESSES; pid++) {
        const Reading *process = sample_find_major(latest, &process_table, pid);
        Series series = window_series(scene.window, process, &task_cpu_pct, 60);
        assert_number(bucket_mean(series.buckets.items[0]), (double)pid * 41 / 1e4);
        assert_number(number_at(minute, pid, &task_cpu_pct), (double)pid * 70.5 / 1e4);
        series_free(&series);
    }
    scene_free(&scene);
}

// Rows come, go, rest, are remade, change their names and lose their columns.
static const Sample *unruly_step(Scene *scene, uint64_t *seed, uint64_t reads[], size_t disks)
{
    scene_begin(scene, 0.25 * (double)(1 + roll(seed, 8)));
    draft_amend(scene->draft, &disk_table);
    for (uint64_t disk = 0; disk < disks; disk++) {
        const uint64_t event = roll(seed, 20);
        if (event == 0) {
            draft_remove(scene->draft, &disk_table, (Key){disk});
        } else if (event < 12) {
            reads[disk] = event == 1 ? 0 : reads[disk] + roll(seed, 100000);
            Row *row = scene_row(scene, &disk_table, disk);
            row_set(row, DISK_READS, reads[disk]);
            row_set(row, DISK_IN_FLIGHT, roll(seed, 9));
            row_set_string(row, DISK_NAME, event == 2 ? "renamed" : "disk");
            if (event == 3) {
                row_forget(row, DISK_READS);
            }
        }
    }
    return scene_end(scene);
}

TEST(the_past_reads_as_it_did_when_it_was_the_present)
{
    enum { DISKS = 12, STEPS = 150 };
    uint64_t seed = 7;
    uint64_t reads[DISKS] = {};
    double rates[STEPS][DISKS];
    Scene scene = {};
    Period *period = period_new((PeriodSettings){});
    const Sample *latest = unruly_step(&scene, &seed, reads, DISKS);
    for (size_t step = 0; step < STEPS; step++) {
        latest = unruly_step(&scene, &seed, reads, DISKS);
        period_add(period, latest);
        for (uint64_t disk = 0; disk < DISKS; disk++) {
            rates[step][disk] = number_at(latest, disk, &disk_reads_per_s);
        }
    }
    Sample *summed = period_finish(period, latest);
    for (uint64_t disk = 0; disk < DISKS; disk++) {
        const Reading *row = sample_find_major(summed, &disk_table, disk);
        Series series = window_series(scene.window, row, &disk_reads_per_s, STEPS);
        for (size_t step = 0; step < STEPS; step++) {
            const double remembered = bucket_mean(series.buckets.items[step]);
            assert_number(known_or_zero(remembered), known_or_zero(rates[step][disk]));
            assert_true(isnan(rates[step][disk]) || !isnan(remembered));
        }
        assert_number(number_at(scene_period(&scene, 1e6), disk, &disk_reads_per_s),
                      reading_number(row, &disk_reads_per_s));
        series_free(&series);
    }
    sample_free(summed);
    period_free(period);
    scene_free(&scene);
}

TEST(it_reaches_back_by_the_further_of_time_and_samples)
{
    static const struct {
        double reach_seconds;
        size_t graph_samples;
        double interval_seconds;
        size_t count; // with the one interval beyond
    } cases[] = {
        {60, 20, 1, 61}, {60, 90, 1, 90}, {60, 0, 0.5, 121}, {60, 0, 600, 4}, {60, 0, 0.125, 481},
    };
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        Scene scene = {};
        step(&scene, 0, 0);
        window_set_reach(scene.window, cases[index].reach_seconds, cases[index].graph_samples);
        for (uint64_t reads = 1; reads < 500; reads++) {
            step(&scene, cases[index].interval_seconds, reads);
        }
        assert_int_equal(window_count(scene.window), cases[index].count);
        scene_free(&scene);
    }
}

TEST(a_period_holds_a_task_that_ended_but_does_not_count_it_as_there)
{
    Scene scene = {};
    for (uint64_t second = 0; second <= 4; second++) {
        scene_begin(&scene, 1);
        scene_row(&scene, &system_table, 0);
        scene_row(&scene, &process_table, 1);
        if (second <= 2) {
            scene_set(&scene, &process_table, 2, TASK_RUN_TIME, second * 1000000);
        } else {
            draft_remove(scene.draft, &process_table, (Key){2});
        }
        scene_end(&scene);
    }
    const Sample *span = scene_period(&scene, 4);
    assert_number(reading_number(sample_find_major(span, &process_table, 2), &task_cpu_pct), 50);
    assert_number(sample_number(span, &system_processes), 1);
    scene_free(&scene);
}

TEST(merging_equals_the_sum_of_the_parts)
{
    enum { DISKS = 6, STEPS = 100 };
    uint64_t seed = 4;
    uint64_t reads[DISKS] = {};
    double seconds = 0;
    Scene scene = {};
    for (int round = 0; round <= STEPS; round++) {
        const double length = round == 0 ? 0 : 0.25 * (double)(1 + roll(&seed, 8));
        seconds += length;
        scene_begin(&scene, length);
        for (uint64_t disk = 0; disk < DISKS; disk++) {
            reads[disk] += round > 0 && roll(&seed, DISKS) < disk ? roll(&seed, 100000) : 0;
            scene_set(&scene, &disk_table, disk, DISK_READS, reads[disk]);
            // Wraps every few steps.
            scene_set(&scene, &disk_table, disk, DISK_READ_TIME, (uint32_t)(reads[disk] * 9000));
        }
        scene_end(&scene);
    }
    const Sample *span = scene_period(&scene, seconds);
    double all_reads = 0;
    for (uint64_t disk = 0; disk < DISKS; disk++) {
        assert_number(number_at(span, disk, &disk_reads_per_s), (double)reads[disk] / seconds);
        assert_number(number_at(span, disk, &disk_read_await_seconds), disk > 0 ? 9 : NAN);
        all_reads += (double)reads[disk];
    }
    assert_number(reading_number(sample_total(span, &disk_table), &disk_reads_per_s),
                  all_reads / seconds);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_series_covers_the_intervals_at_rest),
        cmocka_unit_test(a_mean_weighs_intervals_by_their_length),
        cmocka_unit_test(a_period_has_mean_rates_and_the_latest_gauges),
        cmocka_unit_test(a_period_leaves_out_the_interval_in_which_a_row_was_remade),
        cmocka_unit_test(a_period_adds_the_rises_on_both_sides_of_a_wrap),
        cmocka_unit_test(a_period_ignores_the_step_back_of_a_counter_that_jitters),
        cmocka_unit_test(a_reboot_empties_it_and_old_samples_leave),
        cmocka_unit_test(past_peaks_are_what_they_were),
        cmocka_unit_test(every_row_keeps_its_minute_however_many_are_busy),
        cmocka_unit_test(the_past_reads_as_it_did_when_it_was_the_present),
        cmocka_unit_test(it_reaches_back_by_the_further_of_time_and_samples),
        cmocka_unit_test(a_period_holds_a_task_that_ended_but_does_not_count_it_as_there),
        cmocka_unit_test(merging_equals_the_sum_of_the_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
