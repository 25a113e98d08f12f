#include "query/query.h"
#include "tables/disk.h"
#include "tables/task.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/scene.h"

#include <stdlib.h>

TEST(names_sort_naturally_and_unknown_ones_come_last)
{
    static const char *const names[] = {"loop10", NULL, "loop2", "dm-0"};
    Scene scene = {};
    scene_begin(&scene, 0);
    for (uint64_t disk = 0; disk < LENGTH_OF(names); disk++) {
        row_set_string(scene_row(&scene, &disk_table, disk), DISK_NAME, names[disk]);
    }
    const Sample *sample = scene_end(&scene);
    static const uint64_t orders[2][4] = {{0, 2, 3, 1}, {3, 2, 0, 1}};
    Selection selection = {};
    for (size_t ascending = 0; ascending < 2; ascending++) {
        query_run(&(Query){&disk_table, {&disk_name, ascending}}, sample, &selection);
        for (size_t place = 0; place < 4; place++) {
            assert_int_equal(selection.rows.items[place]->now->key.major, orders[ascending][place]);
        }
    }
    selection_free(&selection);
    scene_free(&scene);
}

static int compare_by(Order order, const Reading *left, const Reading *right)
{
    if (order.field == NULL) {
        return 0;
    }
    const double sign = order.ascending ? 1 : -1;
    // fmin turns an unknown value into the last.
    return COMPARE(fmin(sign * reading_number(left, order.field), INFINITY),
                   fmin(sign * reading_number(right, order.field), INFINITY));
}

static int compare_plainly(const void *left_item, const void *right_item, void *context)
{
    const Query *query = context;
    const Reading *left = *(const Reading *const *)left_item;
    const Reading *right = *(const Reading *const *)right_item;
    int order = compare_by(query->order, left, right);
    order = order != 0 ? order : compare_by(query->tie_break, left, right);
    return order != 0 ? order : key_compare(left->now->key, right->now->key);
}

static bool is_even(const Reading *reading, const void *)
{
    return reading->now->key.major % 2 == 0;
}

static void assert_equals_plain_sort(Query *query, const Sample *sample)
{
    const Readings *all = sample_table(sample, query->table);
    ARRAY_OF(const Reading *) plain = {};
    ARRAY_RESERVE(&plain, all->count);
    for (size_t index = 0; index < all->count; index++) {
        const Reading *reading = &all->items[index];
        if ((!query->only_active || reading_is_active(reading)) &&
            (query->keeps == NULL || is_even(reading, NULL))) {
            ARRAY_PUSH(&plain, reading);
        }
    }
    qsort_r(plain.items, plain.count, sizeof *plain.items, compare_plainly, query);
    Selection selection = {};
    query_run(query, sample, &selection);
    assert_int_equal(selection.matched, plain.count);
    const bool is_cut = query->limit > 0 && query->limit < plain.count;
    assert_int_equal(selection.rows.count, is_cut ? query->limit : plain.count);
    for (size_t place = 0; place < selection.rows.count; place++) {
        assert_ptr_equal(selection.rows.items[place], plain.items[place]);
    }
    selection_free(&selection);
    free(plain.items);
}

static Order any_order(uint64_t *seed)
{
    static const Field *const fields[] = {NULL, &disk_reads_per_s, &disk_writes_per_s,
                                          &disk_in_flight, &disk_read_await_seconds};
    const Field *field = fields[roll(seed, LENGTH_OF(fields))];
    return (Order){field, roll(seed, 4) == 0};
}

TEST(every_query_equals_a_plain_sort)
{
    static const ColumnId columns[] = {DISK_READS, DISK_WRITES, DISK_READ_TIME, DISK_IN_FLIGHT};
    uint64_t seed = 5;
    Scene scene = {};
    for (int round = 0; round < 300; round++) {
        scene_begin(&scene, 1);
        for (uint64_t changes = 1 + roll(&seed, 60); changes > 0; changes--) {
            Row *disk = scene_row(&scene, &disk_table, roll(&seed, 40));
            const ColumnId column = columns[roll(&seed, LENGTH_OF(columns))];
            row_add(disk, column, roll(&seed, 3));
        }
        const Sample *latest = scene_end(&scene);
        for (int attempt = 0; attempt < 30; attempt++) {
            Query query = {&disk_table, any_order(&seed)};
            query.tie_break = any_order(&seed);
            query.limit = (size_t)roll(&seed, 12);
            query.only_active = roll(&seed, 4) == 0;
            query.keeps = roll(&seed, 4) == 0 ? is_even : NULL;
            assert_equals_plain_sort(&query, attempt < 20 ? latest : scene_period(&scene, 3));
        }
    }
    scene_free(&scene);
}

typedef struct TaskSketch {
    const char *name;
    double uid;
    uint64_t exits; // 0 for one that lives
} TaskSketch;

// A process of one thread that ran, waited for a CPU and waited for a disk, each for this long.
static void put_task(Scene *scene, Key key, const TaskSketch *task, uint64_t microseconds)
{
    const int32_t pid = (int32_t)key.major;
    Row *process = draft_row(scene->draft, &process_table, key);
    Row *thread = draft_row(scene->draft, &thread_table, thread_key(pid, pid, key.minor));
    Row *const both[] = {process, thread};
    for (size_t index = 0; index < LENGTH_OF(both); index++) {
        row_set_signed(both[index], TASK_PID, pid);
        row_set(both[index], TASK_START_TIME, key.minor);
        row_set_string(both[index], TASK_NAME, task->name);
        row_set(both[index], TASK_EXITED, task->exits > 0);
        row_set(both[index], TASK_RUN_TIME, microseconds);
        row_set(both[index], TASK_RUN_WAIT, microseconds);
        row_set(both[index], TASK_BLOCK_DELAY, microseconds);
    }
    row_set(process, TASK_EXITS, task->exits);
    row_set(process, TASK_THREADS, task->exits == 0);
    if (!isnan(task->uid)) {
        row_set(process, TASK_UID, (uint64_t)task->uid);
    }
}

// Each ran for a quarter of the interval.
static const Sample *sample_of_tasks(Scene *scene, const TaskSketch tasks[], size_t count)
{
    scene_begin(scene, 0);
    draft_begin(scene->draft, &process_table);
    draft_begin(scene->draft, &thread_table);
    scene_end(scene);
    scene_begin(scene, 1);
    for (int32_t pid = 1; pid <= (int32_t)count; pid++) {
        put_task(scene, process_key(pid, 20000), &tasks[pid - 1], 250000);
    }
    return scene_end(scene);
}

TEST(exited_tasks_of_one_name_and_user_share_a_row)
{
    static const TaskSketch tasks[] = {{"cc1", 0, 1},  {"cc1", 0, 0}, {"as", 0, 1},
                                       {"cc1", 0, 10}, {"cc1", 7, 1}, {"cc1", NAN, 1}};
    static const TableType *const tables[] = {&process_table, &thread_table};
    Scene scene = {};
    const Sample *sample = sample_of_tasks(&scene, tasks, LENGTH_OF(tasks));
    Selection selection = {};
    for (size_t index = 0; index < LENGTH_OF(tables); index++) {
        query_run(&(Query){tables[index], natural_order(&task_cpu_pct), .folds_exited = true},
                  sample, &selection);
        assert_int_equal(selection.matched, 5);
        const Reading *folded = selection.rows.items[0];
        assert_true(reading_number(folded, &task_cpu_pct) == 50);
        assert_true(reading_number(folded, &task_exits) == 11);
        assert_true(reading_number(folded, &task_pid) == 1);
    }
    selection_free(&selection);
    scene_free(&scene);
}

// Of 90 tasks, every third is the kernel's, every fifth runs, and one of the kernel's is blocked.
static const Sample *sample_with_kernel_threads(Scene *scene)
{
    const Sample *sample = NULL;
    for (uint64_t second = 0; second <= 1; second++) {
        scene_begin(scene, (double)second);
        draft_amend(scene->draft, &process_table);
        draft_amend(scene->draft, &thread_table);
        for (int32_t pid = 1; pid <= 90; pid++) {
            if (second == 0 || pid % 5 == 0) {
                put_task(scene, process_key(pid, 1), &(TaskSketch){"task"}, 1000 + second * 1000);
                Row *process = draft_row(scene->draft, &process_table, process_key(pid, 1));
                Row *thread = draft_row(scene->draft, &thread_table, thread_key(pid, pid, 1));
                row_set(process, TASK_KERNEL, pid % 3 == 0);
                row_set(process, TASK_STATE, pid == 3 ? 'D' : 'S');
                row_set(thread, TASK_STATE, pid == 3 ? 'D' : 'S');
            }
        }
        sample = scene_end(scene);
    }
    return sample;
}

TEST(idle_kernel_threads_are_not_counted_however_few_rows_are_asked_for)
{
    static const TableType *const tables[] = {&process_table, &thread_table};
    Scene scene = {};
    const Sample *sample = sample_with_kernel_threads(&scene);
    Selection selection = {};
    for (size_t index = 0; index < LENGTH_OF(tables); index++) {
        Query query = {tables[index], natural_order(&task_cpu_pct), .only_notable = true};
        for (; query.limit < 90; query.limit++) {
            query_run(&query, sample, &selection);
            assert_int_equal(selection.matched, 60 + 6 + 1);
        }
    }
    selection_free(&selection);
    scene_free(&scene);
}

TEST(a_sum_counts_only_threads_that_live)
{
    static const TaskSketch tasks[] = {{"cc1", 0, 1}, {"cc1", 0, 0}, {"cc1", 0, 10}};
    Scene scene = {};
    Selection selection = {};
    query_run(&(Query){&thread_table, natural_order(&task_cpu_pct), .group_by = &task_name},
              sample_of_tasks(&scene, tasks, LENGTH_OF(tasks)), &selection);
    assert_int_equal(selection.matched, 1);
    assert_true(reading_number(selection.rows.items[0], &task_threads) == 1);
    selection_free(&selection);
    scene_free(&scene);
}

enum { SHORT_LIVED_START_TICKS = 10050 };

// The one row of a task that exits after `seconds` of each, in an interval of one second.
static const Reading *exited_row(Scene *scene, Selection *selection, const Query *query,
                                 uint64_t start_ticks, double seconds)
{
    const Key key = process_key(1, start_ticks);
    const uint64_t earlier_microseconds = start_ticks < SHORT_LIVED_START_TICKS ? 1000 : 0;
    scene_begin(scene, 0);
    draft_begin(scene->draft, &process_table);
    draft_begin(scene->draft, &thread_table);
    if (earlier_microseconds > 0) {
        put_task(scene, key, &(TaskSketch){"cc1", .exits = 0}, earlier_microseconds);
    }
    scene_end(scene);
    scene_begin(scene, 1);
    put_task(scene, key, &(TaskSketch){"cc1", .exits = 1},
             earlier_microseconds + (uint64_t)(seconds * 1e6));
    query_run(query, scene_end(scene), selection);
    assert_int_equal(selection->matched, 1);
    return selection->rows.items[0];
}

TEST(exited_tasks_keep_their_waits)
{
    static const struct {
        Query query;
        uint64_t start_ticks;
        double seconds;
        double percent;
    } cases[] = {
        {{&process_table}, 0, 0.25, 25},
        {{&process_table}, 0, 5, 500},
        {{&process_table}, SHORT_LIVED_START_TICKS, 3, 300},
        {{&thread_table}, 0, 0.25, 25},
        {{&thread_table}, 0, 5, 100},
        {{&thread_table}, SHORT_LIVED_START_TICKS, 3, 300},
        {{&thread_table, .group_by = &task_pid}, 0, 0.25, 25},
        {{&thread_table, .group_by = &task_pid}, SHORT_LIVED_START_TICKS, 3, 300},
    };
    for (size_t index = 0; index < LENGTH_OF(cases); index++) {
        Scene scene = {};
        Selection selection = {};
        const Reading *task = exited_row(&scene, &selection, &cases[index].query,
                                         cases[index].start_ticks, cases[index].seconds);
        assert_true(reading_number(task, &task_cpu_pct) == cases[index].percent);
        assert_true(reading_number(task, &task_run_wait_pct) == cases[index].percent);
        assert_true(reading_number(task, &task_block_delay_pct) == cases[index].percent);
        selection_free(&selection);
        scene_free(&scene);
    }
}

// Each process had one thread, and books a wait of 5 s as it ends, in an interval of one second.
static double wait_of_exited(const Query *query, int32_t processes, uint64_t ended_threads)
{
    Scene scene = {};
    const Sample *sample = NULL;
    for (uint64_t exits = 0; exits <= 1; exits++) {
        scene_begin(&scene, (double)exits);
        for (int32_t pid = 1; pid <= processes; pid++) {
            const Key key = process_key(pid, 0);
            put_task(&scene, key, &(TaskSketch){"cc1", .exits = exits}, 1000 + exits * 5000000);
            row_set(draft_row(scene.draft, &process_table, key), TASK_ENDED_THREADS,
                    exits * ended_threads);
        }
        sample = scene_end(&scene);
    }
    Selection selection = {};
    query_run(query, sample, &selection);
    const double percent = reading_number(selection.rows.items[0], &task_run_wait_pct);
    selection_free(&selection);
    scene_free(&scene);
    return percent;
}

TEST(no_thread_of_an_exited_process_waits_more_than_all_the_time)
{
    assert_true(wait_of_exited(&(Query){&process_table}, 1, 1) == 100);
    assert_true(wait_of_exited(&(Query){&process_table}, 1, 3) == 300);
    assert_true(wait_of_exited(&(Query){&process_table}, 1, 8) == 500);
    assert_true(wait_of_exited(&(Query){&process_table, .group_by = &task_name}, 2, 1) == 200);
}

TEST(an_exited_task_s_delay_as_long_as_the_uptime_is_unknown)
{
    Scene scene = {};
    Selection selection = {};
    const Reading *task =
        exited_row(&scene, &selection, &(Query){&process_table}, SHORT_LIVED_START_TICKS, 100.6);
    assert_false(reading_knows(task, &task_block_delay_pct));
    selection_free(&selection);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_sort_naturally_and_unknown_ones_come_last),
        cmocka_unit_test(every_query_equals_a_plain_sort),
        cmocka_unit_test(exited_tasks_of_one_name_and_user_share_a_row),
        cmocka_unit_test(idle_kernel_threads_are_not_counted_however_few_rows_are_asked_for),
        cmocka_unit_test(a_sum_counts_only_threads_that_live),
        cmocka_unit_test(exited_tasks_keep_their_waits),
        cmocka_unit_test(no_thread_of_an_exited_process_waits_more_than_all_the_time),
        cmocka_unit_test(an_exited_task_s_delay_as_long_as_the_uptime_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
