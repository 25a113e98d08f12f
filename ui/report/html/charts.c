#include "ui/report/html/charts.h"

#include "tables/disk.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "tables/task.h"
#include "tables/tcp.h"
#include "ui/views/digest.h"
#include "ui/views/use_summary.h"

#include <stdlib.h>

// Who leads is known only at the end, so many more are followed than are drawn.
enum { MAX_FOLLOWED = 48 };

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
    {"Programs", "CPU, where 100% is one", .leaders_by = &task_cpu_pct,
     .least_top = 20, .screens = "cpu threads"},
    {NULL, "Resident memory", .leaders_by = &task_res_bytes, .least_top = MIB, .screens = "memory"},
    {NULL, "Disk reads and writes", .leaders_by = &task_io_bytes_per_s,
     .least_top = MIB, .screens = "disk"},
};
// clang-format on

void charts_open(Charts *charts)
{
    *charts = (Charts){
        .disks = census_new(
            &(CensusPlan){&disk_table, &disk_name, {&disk_busy_pct, &disk_queue_length}}),
        .programs = census_new(&(CensusPlan){
            &process_table, &task_name, {&task_cpu_pct, &task_res_bytes, &task_io_bytes_per_s}}),
    };
    charts->covered = plot_add_line(&charts->plot, "");
    for (size_t index = 0; index < CHART_COUNT; index++) {
        Chart *chart = &charts->all[index];
        const ChartPlan *plan = chart->plan = &plans[index];
        for (size_t line = 0; line < MAX_SHOWN_LINES && plan->lines[line].field != NULL; line++) {
            ARRAY_PUSH(&chart->lines, plot_add_line(&charts->plot, plan->lines[line].label));
        }
    }
}

void charts_close(Charts *charts)
{
    for (size_t index = 0; index < CHART_COUNT; index++) {
        free(charts->all[index].lines.items);
        key_map_free(&charts->all[index].lines_by_key, NULL);
    }
    plot_free(&charts->plot);
    census_free(charts->disks);
    census_free(charts->programs);
}

// A new line, or the lowest one if the subject outranks it. Otherwise NULL.
static Line *line_for_newcomer(Plot *plot, Chart *chart, const Subject *subject, double rank)
{
    if (chart->lines.count < MAX_FOLLOWED) {
        return ARRAY_PUSH(&chart->lines, plot_add_line(plot, subject->name));
    }
    if (rank <= chart->least_rank) {
        return NULL;
    }
    Line *lowest = chart->lines.items[0];
    for (size_t index = 1; index < chart->lines.count; index++) {
        lowest =
            chart->lines.items[index]->rank < lowest->rank ? chart->lines.items[index] : lowest;
    }
    chart->least_rank = lowest->rank;
    if (rank <= lowest->rank) {
        return NULL;
    }
    key_map_remove(&chart->lines_by_key, lowest->key);
    line_restart(lowest, subject->name);
    return lowest;
}

static void add_leaders(Charts *charts, Chart *chart, TimeRange interval)
{
    const Field *field = chart->plan->leaders_by;
    const Census *census = field->table == &disk_table ? charts->disks : charts->programs;
    const size_t place = census_place(census, field);
    size_t cursor = 0;
    for (const Subject *subject; (subject = census_next_present(census, &cursor)) != NULL;) {
        const Counted *counted = &subject->fields[place];
        // Work counts by its total, and a level by how high it got.
        const double rank =
            field_follows_activity(field) ? counted->sum : known_or_zero(counted->peak);
        Line *line = key_map_get(&chart->lines_by_key, subject->key);
        if (line == NULL &&
            (line = line_for_newcomer(&charts->plot, chart, subject, rank)) != NULL) {
            line->key = subject->key;
            key_map_put(&chart->lines_by_key, subject->key, line);
        }
        if (line != NULL) {
            line->rank = fmax(line->rank, rank);
            plot_add(&charts->plot, line, interval, counted->latest);
        }
    }
}

void charts_add(Charts *charts, const Sample *sample)
{
    census_add(charts->disks, sample);
    census_add(charts->programs, sample);
    if (!sample_has_interval(sample)) {
        return;
    }
    charts->knows_the_basics |= unreadable_resource(sample) == NULL;
    const TimeRange interval = sample_period(sample);
    plot_cover(&charts->plot, interval);
    plot_add(&charts->plot, charts->covered, interval, 1);
    for (Chart *chart = charts->all; chart < charts->all + CHART_COUNT; chart++) {
        if (chart->plan->leaders_by != NULL) {
            add_leaders(charts, chart, interval);
            continue;
        }
        for (size_t index = 0; index < chart->lines.count; index++) {
            plot_add(&charts->plot, chart->lines.items[index], interval,
                     sample_number(sample, chart->plan->lines[index].field));
        }
    }
}

Unit chart_unit(const Chart *chart)
{
    const ChartPlan *plan = chart->plan;
    return (plan->leaders_by != NULL ? plan->leaders_by : plan->lines[0].field)->unit;
}

static int compare_ranks(const void *left_item, const void *right_item)
{
    const Line *left = *(Line *const *)left_item;
    const Line *right = *(Line *const *)right_item;
    return left->rank != right->rank ? COMPARE(right->rank, left->rank)
                                     : strcmp(left->name, right->name);
}

size_t chart_choose_lines(Chart *chart, const Line *lines[MAX_SHOWN_LINES])
{
    const bool has_leaders = chart->plan->leaders_by != NULL;
    if (has_leaders) {
        ARRAY_SORT(&chart->lines, compare_ranks);
    }
    size_t count = 0;
    for (size_t index = 0; index < chart->lines.count && count < MAX_SHOWN_LINES; index++) {
        if (!has_leaders || chart->lines.items[index]->peak > 0) {
            lines[count++] = chart->lines.items[index];
        }
    }
    return count;
}
