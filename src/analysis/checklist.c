#include "analysis/checklist.h"

#include "analysis/figures.h"
#include "tables/checklist.h"
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "tables/tcp.h"

#include <stdlib.h>

// A trend is a change by this part of the larger half, and by more than the step's noise.
static const double LEAST_CHANGE = 0.25;
// Such CPUs are not "ok", whether they work, wait for I/O or are stolen.
static const double LITTLE_IDLE_PCT = 10;
static constexpr size_t TREND_BUCKETS = 128;

typedef struct StepInfo {
    const char *name;
    const char *command;
    bool (*describe)(Buffer *figures, const Sample *period);
    const Field *trend;
    double noise;
} StepInfo;

static const StepInfo steps[STEP_COUNT] = {
    [STEP_LOAD] = {"load", "uptime", describe_load, &system_run_queue, 1},
    [STEP_KERNEL] = {"kernel", "dmesg", describe_kernel_log},
    [STEP_OVERALL] = {"overall", "vmstat", describe_overall, &system_busy_pct, 10},
    [STEP_BALANCE] = {"CPU balance", "mpstat -P ALL", describe_balance, &system_busiest_cpu_pct,
                      10},
    [STEP_PROCESSES] = {"processes", "pidstat", describe_processes, &system_forks_per_s, 20},
    [STEP_DISKS] = {"disks", "iostat -xz", describe_disks, &system_busiest_disk_pct, 10},
    [STEP_MEMORY] = {"memory", "free", describe_memory, &memory_used_pct, 1},
    [STEP_INTERFACES] = {"interfaces", "sar -n DEV", describe_interfaces, &system_net_bytes_per_s,
                         1e5},
    [STEP_TCP] = {"TCP", "sar -n TCP,ETCP", describe_tcp, &tcp_retransmits_per_s, 5},
    [STEP_OVERVIEW] = {"overview", "top", describe_overview, &system_threads, 20},
};

const Field *step_trend_source(Step step)
{
    return steps[step].trend;
}

bool take_figure(Span *rest, Span *figure)
{
    const char *comma = memmem(rest->bytes, rest->length, ", ", 2);
    *figure = (Span){rest->bytes, comma != NULL ? (size_t)(comma + 1 - rest->bytes) : rest->length};
    *rest = span_trim((Span){rest->bytes + figure->length, rest->length - figure->length});
    return figure->length > 0;
}

void checklist_extend_trends(Series trends[STEP_COUNT], const Sample *sample)
{
    for (Step step = 0; step < STEP_COUNT; step++) {
        if (steps[step].trend != NULL) {
            trends[step].most_buckets = TREND_BUCKETS;
            series_add(&trends[step], sample_number(sample, steps[step].trend),
                       sample_seconds(sample));
        }
    }
}

void checklist_free_trends(Series trends[STEP_COUNT])
{
    for (Step step = 0; step < STEP_COUNT; step++) {
        series_free(&trends[step]);
    }
}

// Compares the later half of the time with the earlier.
static const char *trend_of(const StepInfo *step, const Series *series)
{
    const double middle = series_seconds(series) / 2;
    const double earlier = bucket_mean(series_between(series, 0, middle));
    const double later = bucket_mean(series_between(series, middle, INFINITY));
    if (series->buckets.count < 2 || isnan(earlier) || isnan(later)) {
        return NULL;
    }
    // Memory moves slowly, and from a high level.
    const double part = step->trend->table == &memory_table ? 0 : LEAST_CHANGE;
    if (fabs(later - earlier) <= fmax(step->noise, part * fmax(earlier, later))) {
        return "steady";
    }
    return later > earlier ? "rising" : "falling";
}

static bool bears_on(const Row *finding, Step step)
{
    const Kind kind = kind_with_id(row_text(finding, FINDING_ID));
    return finding_kinds[kind].step == step ||
           (step == STEP_OVERALL && kind == KIND_CPU_SATURATED) ||
           (step == STEP_KERNEL && row_number(finding, FINDING_IS_LOGGED) != 0);
}

static Verdict verdict_on(Step step, const Sample *period, const Sample *judged, bool is_seen)
{
    // The gravest comes first.
    const Readings *findings = sample_table(judged, &finding_table);
    for (size_t index = 0; index < findings->count; index++) {
        const Row *finding = findings->items[index].now;
        if (bears_on(finding, step)) {
            return (Verdict)(VERDICT_NOTE + row_number(finding, FINDING_SEVERITY));
        }
    }
    if (step == STEP_OVERALL && sample_number(period, &system_idle_pct) < LITTLE_IDLE_PCT) {
        return VERDICT_NOTE;
    }
    return is_seen ? VERDICT_OK : VERDICT_UNKNOWN;
}

static void append_step(Table *table, Step step, const Series *trend, const Sample *period,
                        const Sample *judged)
{
    const StepInfo *info = &steps[step];
    Buffer figures = {};
    const bool is_seen = info->describe(&figures, period);
    Row *row = table_append(table);
    row_set_string(row, STEP_NAME, info->name);
    row_set_string(row, STEP_COMMAND, info->command);
    row_set(row, STEP_VERDICT, verdict_on(step, period, judged, is_seen));
    row_set_string(row, STEP_FIGURES, figures.length > 0 ? buffer_string(&figures) : NULL);
    buffer_free(&figures);
    if (info->trend != NULL) {
        row_set_string(row, STEP_TREND, trend_of(info, trend));
        char *name = format_string("%s.%s", info->trend->table->name, info->trend->name);
        row_set_string(row, STEP_TREND_FIELD, name);
        free(name);
    }
}

Table *checklist_steps(const Series trends[STEP_COUNT], const Sample *period, const Sample *judged)
{
    Table *table = table_new(&step_table);
    for (Step step = 0; step < STEP_COUNT; step++) {
        append_step(table, step, &trends[step], period, judged);
    }
    return table;
}

Table *checklist_of_last_minute(const Window *window)
{
    Series trends[STEP_COUNT] = {};
    const size_t count = window_count_within(window, CHECKLIST_SECONDS);
    for (Step step = 0; step < STEP_COUNT; step++) {
        if (steps[step].trend != NULL) {
            trends[step] = window_series(window, NULL, steps[step].trend, count);
        }
    }
    Sample *minute = window_period(window, CHECKLIST_SECONDS);
    Table *table = checklist_steps(trends, minute, window_latest(window));
    sample_free(minute);
    checklist_free_trends(trends);
    return table;
}
