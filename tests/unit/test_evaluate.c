#include "tables/catalog.h"
#include "tables/cpu.h"
#include "tables/disk.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "tables/task.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/scene.h"

// A field of a row in which one column goes from `before` to `after` in two seconds.
static double after_change(const Field *field, ColumnId column, uint64_t before, uint64_t after)
{
    Scene scene = {};
    scene_begin(&scene, 0);
    scene_set(&scene, field->table, 0, column, before);
    scene_end(&scene);
    scene_begin(&scene, 2);
    scene_set(&scene, field->table, 0, column, after);
    const double number = number_at(scene_end(&scene), 0, field);
    scene_free(&scene);
    return number;
}

TEST(raw_units_become_base_units)
{
    assert_number(after_change(&disk_read_bytes_per_s, DISK_READ, 10, 18), 2048);
    assert_number(after_change(&disk_busy_pct, DISK_BUSY_TIME, 100, 600), 25);
    assert_number(after_change(&memory_swap_in_bytes_per_s, MEMORY_SWAPPED_IN, 0, 3), 6144);
    assert_number(after_change(&memory_total_bytes, MEMORY_TOTAL, 1, 2), 2048);
    assert_number(after_change(&memory_oom_kills, MEMORY_OOM_KILLS, 4, 7), 3);
    assert_number(after_change(&system_load1, SYSTEM_LOAD1, 0, 125), 1.25);
}

TEST(a_fall_is_a_wrap_a_new_object_or_jitter)
{
    assert_number(after_change(&disk_queue_length, DISK_QUEUE_TIME, UINT32_MAX - 999, 3000), 2);
    assert_unknown(after_change(&disk_queue_length, DISK_QUEUE_TIME, 5000, 3000));
    assert_unknown(after_change(&disk_reads_per_s, DISK_READS, 500, 499));
    assert_number(after_change(&system_forks_per_s, SYSTEM_FORKS, 500, 499), 0);
}

TEST(large_counters_lose_no_precision)
{
    assert_number(after_change(&disk_reads_per_s, DISK_READS, UINT64_MAX - 6, UINT64_MAX), 3);
}

TEST(only_the_first_operand_has_to_be_known)
{
    assert_number(after_change(&disk_requests_per_s, DISK_READS, 0, 8), 4);
    assert_unknown(after_change(&disk_requests_per_s, DISK_WRITES, 0, 8));
    assert_unknown(after_change(&disk_read_await_seconds, DISK_READS, 0, 8));
}

static const Sample *step(Scene *scene, double seconds, uint64_t forks)
{
    scene_begin(scene, seconds);
    scene_set(scene, &system_table, 0, SYSTEM_FORKS, forks);
    scene_set(scene, &system_table, 0, SYSTEM_BLOCKED, 7);
    return scene_end(scene);
}

TEST(without_an_interval_only_gauges_are_known)
{
    Scene scene = {};
    assert_number(sample_number(step(&scene, 0, 0), &system_blocked), 7);
    assert_unknown(sample_number(window_latest(scene.window), &system_forks_per_s));
    assert_unknown(sample_number(step(&scene, 0, 5), &system_forks_per_s));
    assert_number(sample_number(step(&scene, 60, 65), &system_forks_per_s), 1);
    scene.moment.boot_id++;
    assert_unknown(sample_number(step(&scene, 1, 70), &system_forks_per_s));
    scene_free(&scene);
}

TEST(the_wall_clock_changes_no_rate)
{
    Scene scene = {};
    step(&scene, 0, 0);
    scene.moment.wall_nanoseconds -= INT64_C(3600000000000);
    assert_number(sample_number(step(&scene, 2, 10), &system_forks_per_s), 5);
    scene_free(&scene);
}

TEST(a_carried_table_repeats_its_rate_and_then_spans_the_gap)
{
    Scene scene = {};
    step(&scene, 0, 0);
    step(&scene, 1, 10);
    scene_begin(&scene, 1);
    draft_carry(scene.draft, &system_table);
    assert_number(sample_number(scene_end(&scene), &system_forks_per_s), 10);
    assert_number(sample_number(step(&scene, 1, 60), &system_forks_per_s), 25);
    assert_number(sample_number(scene_period(&scene, 3), &system_forks_per_s), 20);
    scene_free(&scene);
}

static void set_reads(Scene *scene, uint64_t disk, uint64_t reads, uint64_t milliseconds)
{
    Row *row = scene_row(scene, &disk_table, disk);
    row_set(row, DISK_READS, reads);
    row_set(row, DISK_READ_TIME, milliseconds);
    row_set(row, DISK_MAJOR, 8);
    row_set(row, DISK_MINOR, disk);
    row_set(row, DISK_IN_FLIGHT, 2);
}

TEST(a_total_sums_rises_and_then_derives)
{
    Scene scene = {};
    scene_begin(&scene, 0);
    set_reads(&scene, 1, 0, UINT32_MAX);
    set_reads(&scene, 2, 0, 0);
    scene_end(&scene);
    scene_begin(&scene, 1);
    set_reads(&scene, 1, 90, 89);
    set_reads(&scene, 2, 10, 910);
    set_reads(&scene, 3, 50000, 1);
    const Reading *total = sample_total(scene_end(&scene), &disk_table);
    assert_number(reading_number(total, &disk_reads_per_s), 100);
    assert_number(reading_number(total, &disk_read_await_seconds), 0.01);
    assert_number(reading_number(total, &disk_in_flight), 6);
    assert_number(reading_number(total, &disk_major), 8);
    assert_unknown(reading_number(total, &disk_minor));
    assert_unknown(reading_number(total, &disk_writes_per_s));
    scene_free(&scene);
}

TEST(only_a_task_born_in_the_interval_starts_from_zero)
{
    Scene scene = {};
    scene_begin(&scene, 0);
    draft_begin(scene.draft, &process_table);
    scene_end(&scene);
    scene_begin(&scene, 1);
    row_set(draft_row(scene.draft, &process_table, process_key(7, 10050)), TASK_RUN_TIME, 250000);
    row_set(draft_row(scene.draft, &process_table, process_key(8, 5)), TASK_RUN_TIME, 90000000);
    const Sample *sample = scene_end(&scene);
    assert_number(reading_number(sample_find_major(sample, &process_table, 7), &task_cpu_pct), 25);
    assert_unknown(reading_number(sample_find_major(sample, &process_table, 8), &task_cpu_pct));
    scene_free(&scene);
}

static void assert_shares_add_up(const Reading *cpu)
{
    static const Field *const parts[] = {&cpu_user_pct, &cpu_nice_pct,    &cpu_system_pct,
                                         &cpu_irq_pct,  &cpu_softirq_pct, &cpu_guest_pct};
    double busy = 0;
    for (size_t index = 0; index < LENGTH_OF(parts); index++) {
        busy += reading_number(cpu, parts[index]);
    }
    assert_number(reading_number(cpu, &cpu_busy_pct), busy);
    assert_number(busy + reading_number(cpu, &cpu_idle_pct) + reading_number(cpu, &cpu_steal_pct) +
                      reading_number(cpu, &cpu_iowait_pct),
                  100);
}

TEST(shares_add_to_100_however_the_counters_jitter)
{
    uint64_t seed = 2;
    Scene scene = {};
    for (uint64_t second = 0; second < 500; second++) {
        scene_begin(&scene, 1);
        for (uint64_t cpu = 0; cpu < 3; cpu++) {
            for (ColumnId column = CPU_USER; column <= CPU_GUEST_NICE; column++) {
                const uint64_t ticks = column == CPU_IDLE ? 85 * second : second + roll(&seed, 8);
                scene_set(&scene, &cpu_table, cpu, column, ticks);
            }
        }
        const Sample *sample = scene_end(&scene);
        if (second > 0) {
            assert_shares_add_up(sample_find_major(sample, &cpu_table, 0));
            assert_shares_add_up(sample_total(sample, &cpu_table));
            assert_shares_add_up(sample_total(scene_period(&scene, 5), &cpu_table));
        }
    }
    scene_free(&scene);
}

// Labels get no negative numbers here, since they may show them.
static void fill_at_random(Row *row, uint64_t *seed)
{
    static const uint64_t edges[] = {0, 1, 100, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
    for (ColumnId column = 0; column < row->type->column_count; column++) {
        const ColumnKind kind = row->type->columns[column].kind;
        const uint64_t number =
            roll(seed, 2) == 0 ? edges[roll(seed, LENGTH_OF(edges))] : roll(seed, 1000);
        if (roll(seed, 8) == 0 || kind == ROWS) {
            row_forget(row, column);
        } else if (kind == TEXT) {
            row_set_string(row, column, "text");
        } else if (kind == REAL) {
            row_set_real(row, column, (double)number);
        } else {
            row_set(row, column, kind == LABEL ? number & INT64_MAX : number);
        }
    }
}

static void assert_sane(const Reading *reading)
{
    const TableType *type = reading->now->type;
    for (size_t index = 0; index < type->field_count; index++) {
        const Field *field = type->fields[index];
        if (!reading_knows(reading, field) || !field_is_number(field)) {
            continue;
        }
        const double number = reading_number(reading, field);
        if (!isfinite(number) || number < 0) {
            fail_msg("%s.%s is %g", type->name, field->name, number);
        }
    }
}

static void assert_all_sane(const Sample *sample)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const Readings *readings = sample_table(sample, all_tables[id]);
        for (size_t index = 0; index < readings->count; index++) {
            assert_sane(&readings->items[index]);
        }
    }
}

TEST(no_snapshots_give_a_negative_or_infinite_value)
{
    uint64_t seed = 3;
    Scene scene = {};
    for (int round = 0; round < 400; round++) {
        scene_begin(&scene, (double)roll(&seed, 3));
        for (size_t id = 0; id < TABLE_COUNT; id++) {
            const TableType *type = all_tables[id];
            const uint64_t major = type->shape == TABLE_OF_ONE ? 0 : roll(&seed, 3);
            fill_at_random(scene_row(&scene, type, major), &seed);
        }
        assert_all_sane(scene_end(&scene));
        assert_all_sane(scene_period(&scene, 4));
    }
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raw_units_become_base_units),
        cmocka_unit_test(a_fall_is_a_wrap_a_new_object_or_jitter),
        cmocka_unit_test(large_counters_lose_no_precision),
        cmocka_unit_test(only_the_first_operand_has_to_be_known),
        cmocka_unit_test(without_an_interval_only_gauges_are_known),
        cmocka_unit_test(the_wall_clock_changes_no_rate),
        cmocka_unit_test(a_carried_table_repeats_its_rate_and_then_spans_the_gap),
        cmocka_unit_test(a_total_sums_rises_and_then_derives),
        cmocka_unit_test(only_a_task_born_in_the_interval_starts_from_zero),
        cmocka_unit_test(shares_add_to_100_however_the_counters_jitter),
        cmocka_unit_test(no_snapshots_give_a_negative_or_infinite_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
