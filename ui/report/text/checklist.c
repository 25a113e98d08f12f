#include "ui/report/text/checklist.h"

#include "analysis/checklist.h"
#include "base/safe_text.h"
#include "history/times.h"
#include "model/format.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/finding.h"
#include "tables/holdup.h"
#include "tables/limit.h"
#include "tables/system.h"
#include "tables/tcp.h"
#include "ui/report/text/text.h"
#include "ui/views/digest.h"
#include "ui/views/paragraph.h"
#include "ui/views/use_summary.h"

#define STEP_LINE "%-12s%-17s%-10s%-9s"

enum { LEAD_COLUMNS = 12 + 17 + 10 + 9, LEAST_FIGURES_COLUMNS = 30, NARROW_INDENT = 2 };

Verdict overall_verdict(const Sample *period, const Coverage *coverage)
{
    if (unreadable_resource(period) != NULL) {
        return VERDICT_UNKNOWN;
    }
    const Reading *gravest = sample_only(period, &finding_table);
    const Verdict found = gravest != NULL
                              ? (Verdict)(VERDICT_NOTE + row_number(gravest->now, FINDING_SEVERITY))
                              : VERDICT_OK;
    const bool is_in_doubt = coverage_has_stopped(coverage) || vital_blind_spot(period) != NULL;
    return found < VERDICT_WARNING && is_in_doubt ? VERDICT_UNKNOWN : found;
}

static const char *text_or(const Reading *reading, const Field *field, const char *otherwise)
{
    const char *text = reading_text(reading, field);
    return text != NULL ? text : otherwise;
}

// Lines break between figures. On a narrow page the figures go under their step.
static void append_figures(Buffer *out, const char *figures, size_t width)
{
    size_t indent = LEAD_COLUMNS;
    if (width < LEAD_COLUMNS + LEAST_FIGURES_COLUMNS) {
        indent = NARROW_INDENT;
        out->length = span_trim(buffer_span(out)).length;
        buffer_printf(out, "\n%*s", NARROW_INDENT, "");
    }
    Buffer line = {};
    Span rest = span_of(figures);
    for (Span figure; take_figure(&rest, &figure);) {
        const size_t columns = safe_text_columns(buffer_span(&line)) + safe_text_columns(figure);
        if (line.length > 0 && indent + columns > width) {
            paragraph_append(out, buffer_string(&line), indent, width);
            buffer_append_repeated(out, ' ', indent);
            line.length = 0;
        }
        buffer_printf(&line, "%.*s ", (int)figure.length, figure.bytes);
    }
    paragraph_append(out, buffer_string(&line), indent, width);
    buffer_free(&line);
}

static void append_steps(Buffer *out, const Sample *sample, size_t width)
{
    const Readings *steps = sample_table(sample, &step_table);
    buffer_printf(out, STEP_LINE, step_name.title, step_command.title, step_verdict.title,
                  step_trend.title);
    append_figures(out, step_figures.title, width);
    for (size_t index = 0; index < steps->count; index++) {
        const Reading *step = &steps->items[index];
        const Verdict verdict = (Verdict)row_number(step->now, STEP_VERDICT);
        const char *alarm = verdict == VERDICT_WARNING ? "WARNING" : "CRITICAL";
        buffer_printf(out, STEP_LINE, reading_text(step, &step_name),
                      reading_text(step, &step_command),
                      verdict >= VERDICT_WARNING ? alarm : reading_text(step, &step_verdict),
                      text_or(step, &step_trend, "-"));
        append_figures(out, text_or(step, &step_figures, "-"), width);
    }
}

static void append_blind_spots(Buffer *out, const Sample *sample, size_t width)
{
    const Readings *spots = sample_table(sample, &blind_spot_table);
    Buffer text = {};
    for (size_t index = 0; index < spots->count; index++) {
        const Reading *spot = &spots->items[index];
        text.length = 0;
        buffer_printf(&text, "%s: %s", text_or(spot, &blind_spot_subject, "?"),
                      text_or(spot, &blind_spot_reason, "?"));
        if (reading_knows(spot, &blind_spot_advice)) {
            buffer_printf(&text, " (%s)", reading_text(spot, &blind_spot_advice));
        }
        buffer_append(out, "\n", index == 0);
        text_append_labelled(out, index == 0 ? "Not checked" : "", buffer_string(&text), width);
    }
    buffer_free(&text);
}

static void append_scope(Buffer *out, const Sample *period, double seconds, size_t width)
{
    Buffer text = {};
    buffer_printf(&text, "Watched for %s", format_quantity(UNIT_SECONDS, seconds).text);
    const Reading *container = cgroup_own_container_in(period);
    buffer_append_string(&text, container != NULL ? " from inside a container." : ".");
    const Field *const limits[] = {&cgroup_cpu_limit, &cgroup_memory_limit_bytes,
                                   &cgroup_pids_limit};
    const char *const labels[] = {"CPUs", "memory", "tasks"};
    for (size_t index = 0; index < LENGTH_OF(limits); index++) {
        if (reading_knows(container, limits[index])) {
            buffer_printf(
                &text, " Its limit on %s is %s.", labels[index],
                format_quantity(limits[index]->unit, reading_number(container, limits[index]))
                    .text);
        }
    }
    paragraph_append(out, buffer_string(&text), 0, width);
    buffer_free(&text);
}

static void append_verdict(Buffer *out, const Sample *period, const Coverage *coverage)
{
    const Verdict verdict = overall_verdict(period, coverage);
    const Reading *vital = vital_blind_spot(period);
    if (unreadable_resource(period) != NULL) {
        buffer_append_string(out, "UNKNOWN: CPU or memory use cannot be read");
    } else if (verdict == VERDICT_UNKNOWN && vital != NULL) {
        buffer_printf(out, "UNKNOWN: cannot judge %s: %s", reading_text(vital, &blind_spot_subject),
                      reading_text(vital, &blind_spot_reason));
    } else if (verdict == VERDICT_UNKNOWN) {
        buffer_append_string(out, "UNKNOWN: ");
        coverage_append_stop(out, coverage);
        buffer_append_string(out, "; no bottleneck was found until then");
    } else if (verdict < VERDICT_WARNING) {
        const size_t unchecked = sample_table(period, &blind_spot_table)->count;
        buffer_append_string(out, "OK: no bottleneck found");
        if (unchecked > 0) {
            buffer_printf(out, " in what could be checked; %zu blind %s listed below", unchecked,
                          unchecked > 1 ? "spots are" : "spot is");
        }
    } else {
        buffer_append_string(out, verdict == VERDICT_WARNING ? "WARNING: " : "CRITICAL: ");
        const Reading *first = sample_only(period, &finding_table);
        buffer_append_string(out, reading_text(first, &finding_summary));
        if (reading_knows(first, &finding_ended)) {
            buffer_printf(out, " That was from %s to %s.",
                          clock_text(finding_times(first).first_nanoseconds).text,
                          clock_text(finding_times(first).last_nanoseconds).text);
        }
    }
}

static bool is_of_another_day(const Coverage *coverage)
{
    return coverage->seconds > 0 && !(is_today(coverage->seen.first_nanoseconds) &&
                                      is_today(coverage->seen.last_nanoseconds));
}

// Monitoring systems show only this line, so it says when it is not about today, or not about all
// of the period.
static void append_status(Buffer *out, const Sample *period, const Coverage *coverage)
{
    Buffer line = {};
    append_verdict(&line, period, coverage);
    if (is_of_another_day(coverage) || coverage_has_gaps(coverage)) {
        buffer_append_string(&line, " (");
        coverage_append(&line, coverage);
        buffer_append_byte(&line, ')');
    }
    paragraph_append(out, buffer_string(&line), 0, SIZE_MAX);
    buffer_free(&line);
}

static void append_left_out(Buffer *out, size_t count, size_t width)
{
    if (count > 0) {
        Buffer text = {};
        append_counted(&text, (double)count, "finding");
        buffer_append_string(&text, ", ignored or outside the scope.");
        buffer_append_byte(out, '\n');
        text_append_labelled(out, "Left out", buffer_string(&text), width);
        buffer_free(&text);
    }
}

// What it looked for that no step has a figure for.
static void append_other_searches(Buffer *out, const Sample *period, size_t width)
{
    const struct {
        const char *trouble;
        bool was_sought;
    } searches[] = {
        {"deadlocks, queues at locks, pipes and listeners",
         sample_table(period, &holdup_table)->is_present},
        {"failing connects", sample_table(period, &tcp_table)->is_present},
        {"programs that keep dying", !isnan(sample_number(period, &system_lost_exits))},
        {"limits that are near", sample_table(period, &limit_table)->is_present},
        {"steady growth", sample_seconds(period) > 0},
    };
    Buffer text = {};
    for (size_t index = 0; index < LENGTH_OF(searches); index++) {
        if (searches[index].was_sought) {
            buffer_printf(&text, "%s%s", text.length > 0 ? "; " : "", searches[index].trouble);
        }
    }
    if (text.length > 0) {
        text_append_labelled(out, "Also sought", buffer_string(&text), width);
        buffer_append_byte(out, '\n');
    }
    buffer_free(&text);
}

void text_append_check(Buffer *out, const Sample *period, const Coverage *coverage, size_t left_out,
                       size_t width)
{
    append_status(out, period, coverage);
    buffer_append_byte(out, '\n');
    text_append_heading(out, period, width);
    append_scope(out, period, sample_seconds(period), width);
    buffer_append(out, "\n", sample_table(period, &finding_table)->count > 0);
    text_append_findings(out, period, width, true);
    append_left_out(out, left_out, width);
    buffer_append_byte(out, '\n');
    append_steps(out, period, width);
    append_blind_spots(out, period, width);
    if (overall_verdict(period, coverage) < VERDICT_WARNING) {
        buffer_append_byte(out, '\n');
        append_other_searches(out, period, width);
        paragraph_append(out, "If a process is slow all the same, ask: usetop why -p PID", 0,
                         width);
    }
}

void text_append_last_minute(Buffer *out, const Sample *sample, const Window *window, size_t width)
{
    append_scope(out, sample, window_seconds_within(window, CHECKLIST_SECONDS), width);
    append_steps(out, sample, width);
    append_blind_spots(out, sample, width);
}
