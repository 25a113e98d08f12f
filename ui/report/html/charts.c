#include "ui/report/html/charts.h"

#include "tables/disk.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "tables/task.h"
#include "tables/tcp.h"
#include "ui/views/digest.h"
#include "ui/views/use_summary.h"

#include <stdlib.h>

static constexpr size_t MOST_BUCKETS = 1024;

#define MIB 0x1p20

// clang-format off
static const ChartPlan plans[CHART_COUNT] = {
    {"CPU", "Share of all CPUs",
     {{&system_busy_pct, "busy"}, {&system_system_pct, "in the kernel"},
      {&system_iowait_pct, "idle for I/O"}, {&system_steal_pct, "stolen"}},
     .least_top = 100, .screens = "cpu irq threads cgroups overview 60s"},
    {NULL, "Load",
     {{&system_load1, "load average"}, {&system_run_queue, "runnable"}, {&system_blocked, "blocked"}},
     .least_top = 2, .screens = "cpu threads"},
    {NULL, "Time in which some task stalled",
     {{&system_cpu_pressure_pct, "for a CPU"}, {&memory_pressure_pct, "for memory"},
      {&system_io_pressure_pct, "for I/O"}},
     .least_top = 20, .screens = "cpu memory disk"},
    {"Memory", "In use",
     {{&memory_used_bytes, "used"}, {&memory_available_bytes, "available"},
      {&memory_cache_bytes, "cache"}, {&memory_swap_used_bytes, "swap"}},
     .least_top = MIB, .screens = "memory"},
    {NULL, "Paging",
     {{&memory_swap_in_bytes_per_s, "swapped in"}, {&memory_swap_out_bytes_per_s, "swapped out"},
      {&memory_refault_bytes_per_s, "cache read again"}},
     .least_top = MIB, .screens = "memory"},
    {"Disks", "Busy", .leaders_by = &disk_busy_pct, .least_top = 100, .screens = "disk"},
    {NULL, "Requests queued or in service", .leaders_by = &disk_queue_length,
     .least_top = 2, .screens = "disk"},
    {NULL, "Throughput",
     {{&system_disk_read_bytes_per_s, "read"}, {&system_disk_write_bytes_per_s, "written"}},
     .least_top = MIB, .screens = "disk"},
    {"Network", "Throughput",
     {{&system_net_rx_bytes_per_s, "received"}, {&system_net_tx_bytes_per_s, "sent"}},
     .least_top = MIB, .screens = "network"},
    {NULL, "Packets lost",
     {{&tcp_retransmits_per_s, "TCP retransmits"}, {&system_net_drops_per_s, "drops"},
      {&system_net_errors_per_s, "errors"}},
     .least_top = 20, .screens = "network"},
    {"GPUs", "In use",
     {{&system_busiest_gpu_pct, "the busiest's time"}, {&system_fullest_gpu_pct, "the fullest's memory"}},
     .least_top = 100, .screens = "gpu", .is_optional = true},
    {"Programs", "CPU, where 100% is one", .leaders_by = &task_cpu_pct,
     .least_top = 20, .screens = "cpu threads"},
    {NULL, "Resident memory", .leaders_by = &task_res_bytes, .least_top = MIB, .screens = "memory"},
    {NULL, "Disk reads and writes", .leaders_by = &task_io_bytes_per_s,
     .least_top = MIB, .screens = "disk"},
};
// clang-format on

static Rollup *rollup_for(const Charts *charts, const Field *field)
{
    return field->table == &disk_table ? charts->disks : charts->programs;
}

void charts_open(Charts *charts)
{
    *charts = (Charts){.disks = rollup_new(&disk_name), .programs = rollup_new(&task_name)};
    for (size_t index = 0; index < CHART_COUNT; index++) {
        Chart *chart = &charts->all[index];
        const ChartPlan *plan = chart->plan = &plans[index];
        if (plan->leaders_by != NULL) {
            rollup_follow(rollup_for(charts, plan->leaders_by), plan->leaders_by);
        }
        for (size_t line = 0; line < MAX_SHOWN_LINES && plan->lines[line].field != NULL; line++) {
            chart->lines[chart->line_count++].name = copy_string(plan->lines[line].label);
        }
    }
}

static void line_free(Line *line)
{
    free(line->name);
    series_free(&line->series);
}

void charts_close(Charts *charts)
{
    for (Chart *chart = charts->all; chart < charts->all + CHART_COUNT; chart++) {
        for (size_t index = 0; index < chart->line_count; index++) {
            line_free(&chart->lines[index]);
        }
        key_map_free(&chart->lines_by_key, NULL);
    }
    series_free(&charts->covered);
    rollup_free(charts->disks);
    rollup_free(charts->programs);
}

// An unused line, or the lowest one if that rank is higher. Otherwise NULL.
static Line *line_for_newcomer(Chart *chart, double rank)
{
    if (chart->line_count < MAX_FOLLOWED_LINES) {
        return &chart->lines[chart->line_count++];
    }
    if (rank <= chart->least_rank) {
        return NULL;
    }
    Line *lowest = chart->lines;
    for (Line *line = chart->lines; line < chart->lines + chart->line_count; line++) {
        lowest = line->rank < lowest->rank ? line : lowest;
    }
    chart->least_rank = lowest->rank;
    if (rank <= lowest->rank) {
        return NULL;
    }
    key_map_remove(&chart->lines_by_key, lowest->key);
    line_free(lowest);
    return lowest;
}

static void add_leaders(Charts *charts, Chart *chart, TimeRange interval)
{
    const Field *field = chart->plan->leaders_by;
    const Rollup *rollup = rollup_for(charts, field);
    const size_t place = rollup_place(rollup, field);
    size_t cursor = 0;
    for (const Subject *subject; (subject = rollup_next_present(rollup, &cursor)) != NULL;) {
        const RolledField *rolled = &subject->fields[place];
        // Work counts by its total, and a level by how high it got.
        const double rank = field_follows_activity(field)
                                ? rolled->bucket.sum
                                : known_or_zero(bucket_highest(rolled->bucket));
        Line *line = key_map_get(&chart->lines_by_key, subject->key);
        if (line == NULL && (line = line_for_newcomer(chart, rank)) != NULL) {
            *line = (Line){copy_string(subject->name), subject->key};
            key_map_put(&chart->lines_by_key, subject->key, line);
        }
        if (line != NULL) {
            line->rank = MAX(line->rank, rank);
            axis_put(&charts->axis, &line->series, interval, rolled->latest);
        }
    }
}

static void cover(Charts *charts, TimeRange interval)
{
    const Axis before = charts->axis;
    charts->axis = axis_widened(&before, interval, MOST_BUCKETS);
    if (!axes_have_same_buckets(&before, &charts->axis)) {
        axis_move(&before, &charts->axis, &charts->covered);
        for (Chart *chart = charts->all; chart < charts->all + CHART_COUNT; chart++) {
            for (size_t index = 0; index < chart->line_count; index++) {
                axis_move(&before, &charts->axis, &chart->lines[index].series);
            }
        }
    }
    axis_put(&charts->axis, &charts->covered, interval, NAN);
}

void charts_add(Charts *charts, const Sample *sample)
{
    rollup_add(charts->disks, sample);
    rollup_add(charts->programs, sample);
    if (!sample_has_interval(sample)) {
        return;
    }
    charts->knows_the_basics |= unreadable_resource(sample) == NULL;
    const TimeRange interval = sample_period(sample);
    cover(charts, interval);
    for (Chart *chart = charts->all; chart < charts->all + CHART_COUNT; chart++) {
        if (chart->plan->leaders_by != NULL) {
            add_leaders(charts, chart, interval);
            continue;
        }
        for (size_t index = 0; index < chart->line_count; index++) {
            axis_put(&charts->axis, &chart->lines[index].series, interval,
                     sample_number(sample, chart->plan->lines[index].field));
        }
    }
}

Unit chart_unit(const Chart *chart)
{
    const ChartPlan *plan = chart->plan;
    return (plan->leaders_by != NULL ? plan->leaders_by : plan->lines[0].field)->unit;
}

double line_peak(const Line *line)
{
    return bucket_highest(series_whole(&line->series));
}

static int compare_ranks(const void *left_item, const void *right_item)
{
    const Line *left = left_item;
    const Line *right = right_item;
    return left->rank != right->rank ? COMPARE(right->rank, left->rank)
                                     : strcmp(left->name, right->name);
}

size_t chart_choose_lines(Chart *chart)
{
    if (chart->plan->leaders_by == NULL) {
        return chart->line_count;
    }
    sort_items(chart->lines, chart->line_count, sizeof(Line), compare_ranks);
    size_t count = 0;
    for (Line *line = chart->lines;
         line < chart->lines + chart->line_count && count < MAX_SHOWN_LINES; line++) {
        if (line_peak(line) > 0) {
            const Line passed_over = chart->lines[count];
            chart->lines[count++] = *line;
            *line = passed_over;
        }
    }
    return count;
}
