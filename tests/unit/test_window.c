#include "model/periods/trails.h"
#include "tables/disk.h"
#include "tables/net.h"
#include "tables/system.h"
#include "tables/task.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/scene.h"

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
    double values[5];
    window_series(scene->window, row, field, values, 5);
    for (size_t index = 0; index < 5; index++) {
        assert_number(values[index], expected[index]);
    }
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

TEST(a_trend_weighs_intervals_by_their_length)
{
    Scene scene = {};
    const Reading *disk = play(&scene);
    const Trend trend = window_trend(scene.window, disk, &disk_reads_per_s, 60);
    assert_number(trend.mean, 14);
    assert_number(trend.first, 10);
    assert_number(trend.highest, 30);
    assert_number(trend.seconds, 4);
    assert_true(trend.count == 4 && trend.rises == 1 && trend.falls == 2);
    scene_free(&scene);
}

TEST(a_span_has_mean_rates_and_the_latest_gauges)
{
    Scene scene = {};
    play(&scene);
    assert_number(window_seconds(scene.window), 5);
    assert_int_equal(window_count_within(scene.window, 3), 2);
    assert_number(number_at(window_span(scene.window, 3), 1, &disk_reads_per_s), 20);
    assert_number(number_at(window_span(scene.window, 60), 1, &disk_reads_per_s), 14);
    assert_number(number_at(window_span(scene.window, 60), 1, &disk_in_flight), 7);
    scene_free(&scene);
}

TEST(a_span_leaves_out_the_interval_in_which_a_row_was_remade)
{
    Scene scene = {};
    play(&scene);
    step(&scene, 1, 5);
    step(&scene, 1, 25);
    assert_number(number_at(window_span(scene.window, 60), 1, &disk_reads_per_s), 15);
    scene_free(&scene);
}

TEST(a_reboot_empties_it_and_old_samples_leave)
{
    Scene scene = {};
    for (uint64_t second = 0; second < 2 * (uint64_t)WINDOW_MAX_SAMPLES; second++) {
        step(&scene, 1, 3 * second);
    }
    assert_int_equal(window_count(scene.window), WINDOW_MAX_SAMPLES);
    assert_number(number_at(window_span(scene.window, 1e6), 1, &disk_reads_per_s), 3);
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
        // So many busy rows that the window drops the older ones.
        for (uint64_t disk = 0; disk < 3000; disk++) {
            scene_set(&scene, &disk_table, disk, DISK_BUSY_TIME, second * (disk == 9 ? 400 : 1));
        }
        scene_end(&scene);
    }
    assert_series(&scene, NULL, &system_busiest_link_pct, (double[]){NAN, NAN, NAN, NAN, NAN});
    assert_series(&scene, NULL, &system_busiest_disk_pct, (double[]){40, 40, 40, 40, 40});
    assert_number(number_at(window_span(scene.window, 5), 9, &disk_busy_pct), 40);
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

static size_t known_intervals(const Scene *scene, uint64_t pid)
{
    const Reading *process = sample_find_major(window_latest(scene->window), &process_table, pid);
    return window_trend(scene->window, process, &task_cpu_pct, 5).count;
}

TEST(a_row_that_is_being_read_keeps_its_past_in_a_busy_table)
{
    Scene scene = {};
    const Sample *latest = NULL;
    for (uint64_t step = 0; step <= 20; step++) {
        latest = busy_step(&scene, step);
        known_intervals(&scene, 0);
        known_intervals(&scene, 100);
    }
    assert_series(&scene, sample_find_major(latest, &process_table, 0), &task_cpu_pct,
                  (double[]){1, 0, 1, 0, 1});
    assert_series(&scene, sample_find_major(latest, &process_table, 100), &task_cpu_pct,
                  (double[]){0.16, 0.17, 0.18, 0.19, 0.2});
    assert_int_equal(known_intervals(&scene, 101), 3);
    scene_free(&scene);
}

TEST(a_trail_outlasts_a_pause_in_reading_but_not_a_long_one)
{
    Scene scene = {};
    uint64_t step = 0;
    while (step <= 10) {
        busy_step(&scene, step++);
    }
    assert_int_equal(known_intervals(&scene, 7), 3);
    while (step <= 14) {
        busy_step(&scene, step++);
    }
    assert_int_equal(known_intervals(&scene, 7), 5);
    while (step <= 21) {
        busy_step(&scene, step++);
    }
    assert_int_equal(known_intervals(&scene, 7), 3);
    scene_free(&scene);
}

TEST(only_so_many_rows_of_a_table_have_trails)
{
    Scene scene = {};
    size_t whole = 0;
    for (uint64_t step = 0; step <= 10; step++) {
        busy_step(&scene, step);
        whole = 0;
        for (uint64_t pid = 0; pid < BUSY_PROCESSES; pid++) {
            whole += known_intervals(&scene, pid) == 5;
        }
    }
    assert_int_equal(whole, MAX_TRAILS_PER_TABLE);
    scene_free(&scene);
}

TEST(short_or_disused_trails_give_way_to_a_long_one)
{
    enum { LONG_SECONDS = 30, LATECOMER = 900, LATECOMERS_STEP = 5, LAST_STEP = 15 };
    static const struct {
        double seconds;
        uint64_t last_step_read;
    } crowds[] = {{4, LAST_STEP}, {LONG_SECONDS, LATECOMERS_STEP - 2}};
    for (size_t index = 0; index < LENGTH_OF(crowds); index++) {
        Scene scene = {};
        Trend latecomers = {};
        for (uint64_t step = 0; step <= LAST_STEP; step++) {
            const Sample *latest = busy_step(&scene, step);
            for (uint64_t pid = 1; step <= crowds[index].last_step_read && pid < 100; pid++) {
                window_trend(scene.window, sample_find_major(latest, &process_table, pid),
                             &task_cpu_pct, crowds[index].seconds);
            }
            if (step >= LATECOMERS_STEP) {
                latecomers =
                    window_trend(scene.window, sample_find_major(latest, &process_table, LATECOMER),
                                 &task_cpu_pct, LONG_SECONDS);
            }
        }
        assert_true(latecomers.count > LAST_STEP - LATECOMERS_STEP);
        scene_free(&scene);
    }
}

TEST(it_reaches_back_by_the_further_of_time_and_samples)
{
    static const struct {
        Reach reach;
        double interval_seconds;
        size_t count; // with the one interval beyond
    } cases[] = {
        {{60, 20}, 1, 61},
        {{60, 90}, 1, 91},
        {{60, 0}, 0.5, 121},
        {{60, 0}, 600, 4},
        {{60, 0}, 0.1, WINDOW_MAX_SAMPLES},
    };
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        Scene scene = {};
        step(&scene, 0, 0);
        window_set_reach(scene.window, cases[index].reach);
        for (uint64_t reads = 1; reads < 500; reads++) {
            const Sample *latest = step(&scene, cases[index].interval_seconds, reads);
            window_trend(scene.window, sample_find_major(latest, &disk_table, 1), &disk_reads_per_s,
                         INFINITY);
        }
        assert_int_equal(window_count(scene.window), cases[index].count);
        scene_free(&scene);
    }
}

TEST(a_span_holds_a_task_that_ended_but_does_not_count_it_as_there)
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
    const Sample *span = window_span(scene.window, 4);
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
    const Sample *span = window_span(scene.window, seconds);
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
        cmocka_unit_test(a_trend_weighs_intervals_by_their_length),
        cmocka_unit_test(a_span_has_mean_rates_and_the_latest_gauges),
        cmocka_unit_test(a_span_leaves_out_the_interval_in_which_a_row_was_remade),
        cmocka_unit_test(a_reboot_empties_it_and_old_samples_leave),
        cmocka_unit_test(past_peaks_are_what_they_were),
        cmocka_unit_test(a_row_that_is_being_read_keeps_its_past_in_a_busy_table),
        cmocka_unit_test(a_trail_outlasts_a_pause_in_reading_but_not_a_long_one),
        cmocka_unit_test(only_so_many_rows_of_a_table_have_trails),
        cmocka_unit_test(short_or_disused_trails_give_way_to_a_long_one),
        cmocka_unit_test(it_reaches_back_by_the_further_of_time_and_samples),
        cmocka_unit_test(a_span_holds_a_task_that_ended_but_does_not_count_it_as_there),
        cmocka_unit_test(merging_equals_the_sum_of_the_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
