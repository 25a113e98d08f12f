#include "diagnose/review/checklist.h"

#include "diagnose/review/figures.h"
#include "model/format.h"
#include "tables/checklist.h"
#include "tables/cpu.h"
#include "tables/disk.h"
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/net.h"
#include "tables/system.h"
#include "tables/task.h"
#include "tables/tcp.h"

#include <stdio.h>
#include <stdlib.h>

// A trend is a change by this part of the larger half, and by more than the step's noise.
static const double LEAST_CHANGE = 0.25;
// Such CPUs are not "ok", whether they work, wait for I/O or are stolen.
static const double LITTLE_IDLE_PCT = 10;

typedef struct StepInfo {
    const char *name;
    const char *command;
    bool (*describe)(Buffer *figures, const Sample *period);
    const Field *trend;
    double noise;
    const TableType *rows; // from which its figures pick the busiest
} StepInfo;

static const StepInfo steps[STEP_COUNT] = {
    [STEP_LOAD] = {"load", "uptime", describe_load, &system_run_queue, 1},
    [STEP_KERNEL] = {"kernel", "dmesg", describe_kernel_log},
    [STEP_OVERALL] = {"overall", "vmstat", describe_overall, &system_busy_pct, 10},
    [STEP_BALANCE] = {"CPU balance", "mpstat -P ALL", describe_balance, &system_busiest_cpu_pct, 10,
                      &cpu_table},
    [STEP_PROCESSES] = {"processes", "pidstat", describe_processes, &system_forks_per_s, 20,
                        &process_table},
    [STEP_DISKS] = {"disks", "iostat -xz", describe_disks, &system_busiest_disk_pct, 10,
                    &disk_table},
    [STEP_MEMORY] = {"memory", "free", describe_memory, &memory_used_pct, 1},
    [STEP_INTERFACES] = {"interfaces", "sar -n DEV", describe_interfaces, &system_net_bytes_per_s,
                         1e5, &net_table},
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

void checklist_extend_courses(Course courses[STEP_COUNT], const Sample *sample)
{
    for (Step step = 0; step < STEP_COUNT; step++) {
        if (steps[step].trend != NULL) {
            course_add(&courses[step], sample_number(sample, steps[step].trend));
        }
    }
}

// Compares the later half of the time with the earlier.
static const char *trend_of(const StepInfo *step, const Course *course)
{
    const Halves halves = course_halves(course);
    const double earlier = halves.earlier;
    const double later = halves.later;
    if (isnan(earlier) || isnan(later)) {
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

static void append_step(Table *table, Step step, const Course *course, const Sample *period,
                        const Sample *judged, const char *preface)
{
    const StepInfo *info = &steps[step];
    Buffer figures = {};
    const bool is_seen = info->describe(&figures, period);
    Row *row = table_append(table);
    row_set_string(row, STEP_NAME, info->name);
    row_set_string(row, STEP_COMMAND, info->command);
    row_set(row, STEP_VERDICT, verdict_on(step, period, judged, is_seen));
    if (figures.length > 0) {
        char *text = format_string("%s%s", preface, buffer_string(&figures));
        row_set_string(row, STEP_FIGURES, text);
        free(text);
    }
    buffer_free(&figures);
    if (info->trend != NULL) {
        row_set_string(row, STEP_TREND, trend_of(info, course));
        char *name = format_string("%s.%s", info->trend->table->name, info->trend->name);
        row_set_string(row, STEP_TREND_FIELD, name);
        free(name);
    }
}

Table *checklist_steps(const Course courses[STEP_COUNT], const Sample *period, const Sample *judged)
{
    Table *table = table_new(&step_table);
    for (Step step = 0; step < STEP_COUNT; step++) {
        append_step(table, step, &courses[step], period, judged, "");
    }
    return table;
}

// Of a table with hundreds of busy rows, the window has less than a minute.
static const Sample *period_for(const Window *window, Step step)
{
    const TableType *rows = steps[step].rows;
    const double kept_seconds = rows != NULL ? window_seconds_with_rows(window, rows) : INFINITY;
    return window_span(window, fmin(kept_seconds, CHECKLIST_SECONDS));
}

Table *checklist_of_last_minute(const Window *window)
{
    Course courses[STEP_COUNT] = {};
    const size_t count = window_count_within(window, CHECKLIST_SECONDS);
    for (size_t age = count; age-- > 0;) {
        checklist_extend_courses(courses, window_sample(window, age));
    }
    Table *table = table_new(&step_table);
    for (Step step = 0; step < STEP_COUNT; step++) {
        const Sample *period = period_for(window, step);
        char preface[64] = "";
        if (period != window_span(window, CHECKLIST_SECONDS)) {
            snprintf(preface, sizeof preface,
                     "last %s: ", format_quantity(UNIT_SECONDS, sample_seconds(period)).text);
        }
        append_step(table, step, &courses[step], period, window_latest(window), preface);
    }
    return table;
}
