// Who is blamed for a disk while its trace starts, which takes seconds on a starved machine.
#include "analysis/analysis.h"
#include "base/clock.h"
#include "diagnose/parties.h"
#include "tables/disk.h"
#include "tables/finding.h"
#include "tables/io.h"
#include "tables/task.h"
#include "tests/unit/support/scene.h"

// Last, because cmocka has a fail() of its own.
#include "tests/unit/support/expect.h"

enum { READER = 600, BYSTANDER = 700, REQUESTS_PER_SECOND = 20, REQUEST_KIB = 4 };

static const char disk_called[] = "sda";

// One process reads from a disk that takes 50 ms for each request.
typedef struct SlowDisk {
    Scene scene;
    Analysis *analysis;
    uint64_t requests;
} SlowDisk;

static void add_process(Scene *scene, int32_t pid, const char *name, uint64_t requests)
{
    Row *row = scene_row(scene, &process_table, (uint64_t)pid);
    row_set_signed(row, TASK_PID, pid);
    row_set_string(row, TASK_NAME, name);
    row_set(row, TASK_READ, requests * REQUEST_KIB);
    row_set(row, TASK_WRITTEN, 0);
}

static void add_disk(Scene *scene, uint64_t requests)
{
    draft_amend(scene->draft, &disk_table);
    const Key key = {disk_number(8, 0), span_hash(span_of(disk_called))};
    Row *row = draft_row(scene->draft, &disk_table, key);
    for (ColumnId column = DISK_READS; column <= DISK_FLUSH_TIME; column++) {
        row_set(row, column, 0);
    }
    const uint64_t busy_milliseconds = requests * 1000 / REQUESTS_PER_SECOND;
    row_set_string(row, DISK_NAME, disk_called);
    row_set(row, DISK_KIND, DISK_KIND_DISK);
    row_set(row, DISK_READS, requests);
    row_set(row, DISK_READ, requests * REQUEST_KIB * 2);
    row_set(row, DISK_READ_TIME, busy_milliseconds);
    row_set(row, DISK_BUSY_TIME, busy_milliseconds);
    row_set(row, DISK_QUEUE_TIME, busy_milliseconds);
}

static void begin_sample(SlowDisk *slow, double seconds)
{
    scene_begin(&slow->scene, seconds);
    slow->requests += (uint64_t)(seconds * (double)REQUESTS_PER_SECOND);
    add_disk(&slow->scene, slow->requests);
    add_process(&slow->scene, READER, "reader", slow->requests);
    add_process(&slow->scene, BYSTANDER, "bystander", 0);
}

static void read_trace_after(Scene *scene, double seconds)
{
    draft_set_read_time(scene->draft,
                        scene->moment.uptime_nanoseconds + nanoseconds_from_seconds(seconds));
    draft_amend(scene->draft, &io_table);
}

static void trace_reads(Scene *scene, int32_t pid, uint64_t requests)
{
    Row *row = scene_row(scene, &io_table, (uint64_t)pid);
    row_set_signed(row, IO_PID, pid);
    row_set(row, IO_START_TIME, 0);
    row_set_string(row, IO_DISK, disk_called);
    row_set(row, IO_REQUESTS, requests);
    row_set(row, IO_READ_BYTES, requests * REQUEST_KIB * 1024);
    row_set(row, IO_WRITE_BYTES, 0);
}

static const Sample *end_sample(SlowDisk *slow)
{
    scene_end(&slow->scene);
    return analysis_feed(slow->analysis, slow->scene.previous);
}

static void expect_reader_blamed(const Sample *sample, bool is_traced)
{
    const Reading *finding = sample_only(sample, &finding_table);
    assert_non_null(finding);
    assert_string_equal(row_text(finding->now, FINDING_ID), "disk.saturated");
    const Table *culprits = row_children(finding->now, FINDING_CULPRITS);
    assert_int_equal(table_count(culprits), 1);
    assert_true(parties_include_pid(culprits, READER));
    assert_int_equal(row_number(finding->now, FINDING_IS_TRACED), is_traced);
    assert_int_equal(row_number(finding->now, FINDING_IS_INFERRED), !is_traced);
}

// Up to the sample in which the trace is loaded.
static SlowDisk start_trace(double loading_seconds)
{
    SlowDisk slow = {.analysis = analysis_new(true, NULL)};
    begin_sample(&slow, 0);
    end_sample(&slow);
    begin_sample(&slow, 0.5);
    expect_reader_blamed(end_sample(&slow), false);
    assert_true(wants_table(analysis_wants(slow.analysis), &io_table));
    begin_sample(&slow, 0.5);
    read_trace_after(&slow.scene, loading_seconds);
    expect_reader_blamed(end_sample(&slow), false);
    return slow;
}

static void slow_disk_free(SlowDisk *slow)
{
    analysis_free(slow->analysis);
    scene_free(&slow->scene);
}

TEST(one_request_in_the_first_moment_does_not_overrule_the_counters)
{
    SlowDisk slow = start_trace(1.49);
    begin_sample(&slow, 1.5);
    trace_reads(&slow.scene, BYSTANDER, 1);
    expect_reader_blamed(end_sample(&slow), false);
    begin_sample(&slow, 0.5);
    trace_reads(&slow.scene, READER, 10);
    expect_reader_blamed(end_sample(&slow), true);
    slow_disk_free(&slow);
}

TEST(a_trace_that_has_seen_no_read_leaves_the_counters_their_say)
{
    SlowDisk slow = start_trace(1.49);
    begin_sample(&slow, 1.5);
    expect_reader_blamed(end_sample(&slow), false);
    begin_sample(&slow, 0.5);
    expect_reader_blamed(end_sample(&slow), false);
    slow_disk_free(&slow);
}

TEST(short_intervals_add_up_to_a_trace_that_counts)
{
    SlowDisk slow = start_trace(0);
    for (uint64_t tenths = 1; tenths <= 3; tenths++) {
        begin_sample(&slow, 0.1);
        trace_reads(&slow.scene, READER, 2 * tenths);
        expect_reader_blamed(end_sample(&slow), tenths == 3);
    }
    slow_disk_free(&slow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_request_in_the_first_moment_does_not_overrule_the_counters),
        cmocka_unit_test(a_trace_that_has_seen_no_read_leaves_the_counters_their_say),
        cmocka_unit_test(short_intervals_add_up_to_a_trace_that_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
