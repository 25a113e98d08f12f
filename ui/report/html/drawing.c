#include "ui/report/html/drawing.h"

#include "base/clock.h"
#include "diagnose/kinds.h"
#include "history/times.h"
#include "model/format.h"
#include "tables/finding.h"
#include "ui/report/plain.h"
#include "ui/views/digest.h"

// Shapes are drawn in buckets across and so many steps down.
constexpr int HEIGHT = 400;
constexpr int MAX_TICKS = 8;
constexpr int NUMBER_SLOTS = 60;
constexpr int DAY_SECONDS = 86400;

static void open_stretched(Buffer *out, const Axis *axis)
{
    const double left = axis_place(axis, axis->range.first_nanoseconds);
    buffer_printf(out, "<svg class=shapes viewBox='%.3f 0 %.3f %d' preserveAspectRatio=none>", left,
                  axis_place(axis, axis->range.last_nanoseconds) - left, HEIGHT);
}

static double percent_across(const Axis *axis, int64_t wall_nanoseconds)
{
    const TimeRange period = axis->range;
    return 100 * divide((double)(wall_nanoseconds - period.first_nanoseconds),
                        (double)(period.last_nanoseconds - period.first_nanoseconds));
}

static void draw_band(Buffer *out, double left, double right)
{
    buffer_printf(out, "M%.1f 0H%.1fV%dH%.1fz", left, right, HEIGHT, left);
}

static void draw_gaps(Buffer *out, const Charts *charts)
{
    buffer_append_string(out, "<path id=gaps d='");
    for (size_t index = 0, after_last = 0; index < charts->covered.buckets.count; index++) {
        if (series_at(&charts->covered, index).seconds > 0) {
            if (index > after_last) {
                draw_band(out, (double)after_last, (double)index);
            }
            after_last = index + 1;
        }
    }
    buffer_append_string(out, "'/>");
}

void draw_shared_shapes(Buffer *out, const Charts *charts, const Marks *marks)
{
    buffer_append_string(out, "<svg class=shared><defs>");
    draw_gaps(out, charts);
    for (const FindingMark *mark = marks->items; mark < marks->items + marks->count; mark++) {
        buffer_printf(out, "<path id=mark%zu vector-effect=non-scaling-stroke d='", mark->number);
        const TimeRange times = finding_times(mark->finding);
        draw_band(out, axis_place(&charts->axis, times.first_nanoseconds),
                  axis_place(&charts->axis, times.last_nanoseconds));
        buffer_append_string(out, "'/>");
    }
    buffer_append_string(out, "</defs></svg>\n");
}

static void use_mark(Buffer *out, const FindingMark *mark)
{
    buffer_printf(out, "<use href=#mark%zu class='mark %s'/>", mark->number,
                  reading_text(mark->finding, &finding_severity));
}

void draw_lane(Buffer *out, const Axis *axis, const FindingMark *mark)
{
    buffer_append_string(out, "<svg class=lane aria-hidden=true>");
    open_stretched(out, axis);
    use_mark(out, mark);
    buffer_append_string(out, "</svg></svg>");
}

static int64_t tick_seconds(const Axis *axis)
{
    static const int64_t steps[] = {1,   2,   5,    10,   15,   30,    60,    120,   300,
                                    600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY_SECONDS};
    const int64_t seconds =
        (axis->range.last_nanoseconds - axis->range.first_nanoseconds) / NANOSECONDS_PER_SECOND;
    for (size_t index = 0; index < LENGTH_OF(steps); index++) {
        if (seconds <= steps[index] * MAX_TICKS) {
            return steps[index];
        }
    }
    return (seconds / DAY_SECONDS / MAX_TICKS + 1) * DAY_SECONDS;
}

// The next round local time, also across a change to or from daylight saving.
static time_t tick_after(time_t time, int64_t step)
{
    struct tm local = {};
    localtime_r(&time, &local);
    const long offset = local.tm_gmtoff;
    const time_t next = (time + offset) / step * step + step - offset;
    localtime_r(&next, &local);
    const time_t corrected = next + offset - local.tm_gmtoff;
    return step > 3600 && corrected > time ? corrected : next;
}

static void draw_time_axis(Buffer *out, const Axis *axis)
{
    const int64_t step = tick_seconds(axis);
    const time_t last = axis->range.last_nanoseconds / NANOSECONDS_PER_SECOND;
    time_t tick = (axis->range.first_nanoseconds - 1) / NANOSECONDS_PER_SECOND;
    for (size_t count = 0; (tick = tick_after(tick, step)) <= last; count++) {
        const double across = percent_across(axis, tick * NANOSECONDS_PER_SECOND);
        const TimeText clock = clock_text(tick * NANOSECONDS_PER_SECOND);
        const bool shows_day = step >= 60 && strcmp(clock.text, "00:00:00") == 0;
        buffer_printf(out,
                      "<line class=grid x1=%.2f%% x2=%.2f%% y2=100%% />"
                      "<text class='time%s' x=%.2f%% y=100%% dy=16>%.*s</text>",
                      across, across, count % 2 == 1 ? " odd" : "", across, step < 60 ? 8 : 5,
                      shows_day ? day_text(tick * NANOSECONDS_PER_SECOND).text : clock.text);
    }
}

// A round number at or above the peak, whose half is round too.
static double top_of_scale(Unit unit, double peak)
{
    const bool is_binary = unit == UNIT_BYTES || unit == UNIT_BYTES_PER_SECOND;
    const double prefix = is_binary ? pow(1024, floor(log2(peak) / 10)) : 1;
    if (is_binary && peak > 800 * prefix) {
        return 1024 * prefix;
    }
    const double power = prefix * pow(10, floor(log10(peak / prefix)));
    static const double rounds[] = {1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10};
    size_t index = 0;
    while (index + 1 < LENGTH_OF(rounds) && rounds[index] * power * 1.0001 < peak) {
        index++;
    }
    return rounds[index] * power;
}

static void draw_scale(Buffer *out, Unit unit, double top)
{
    for (int down = 0; down <= 100; down += 50) {
        buffer_printf(out,
                      "<line class=%s x2=100%% y1=%d%% y2=%d%% />"
                      "<text class=scale x=-8 y=%d%% dy=4>%s</text>",
                      down == 100 ? "base" : "grid", down, down, down,
                      down == 100 ? "0" : format_quantity(unit, top * (100 - down) / 100).text);
    }
}

// Steps, since each value holds for an interval. Peaks are closed into an area.
static void draw_steps(Buffer *out, const Line *line, double top, bool of_peaks)
{
    buffer_printf(out, "<path class=%s d='", of_peaks ? "peak" : "mean");
    long level = -1; // while the pen is up
    for (size_t index = 0; index <= line->series.buckets.count; index++) {
        const Bucket bucket = series_at(&line->series, index);
        const double value = of_peaks ? bucket_highest(bucket) : bucket_mean(bucket);
        const long next = isnan(value) ? -1 : HEIGHT - lround(at_most(value / top, 1) * HEIGHT);
        if (next == level) {
            continue;
        }
        if (level >= 0) {
            buffer_printf(out, "H%zu", index);
        } else {
            buffer_printf(out, "M%zu %ld", index, of_peaks ? HEIGHT : next);
        }
        if (of_peaks || (next >= 0 && level >= 0)) {
            buffer_printf(out, "V%ld", next >= 0 ? next : HEIGHT);
        }
        level = next;
    }
    buffer_append_string(out, "'/>");
}

static bool is_marked_in(const Chart *chart, const FindingMark *mark)
{
    const Kind kind = kind_with_id(reading_text(mark->finding, &finding_id));
    return strstr(chart->plan->screens, finding_kinds[kind].screen) != NULL;
}

// The gravest are drawn last, and so on top.
static void use_marks(Buffer *out, const Axis *axis, const Chart *chart, const Marks *marks)
{
    open_stretched(out, axis);
    for (size_t index = marks->count; index-- > 0;) {
        if (is_marked_in(chart, &marks->items[index])) {
            use_mark(out, &marks->items[index]);
        }
    }
    buffer_append_string(out, "</svg>");
}

// A tint behind the lines, and a bar above them.
static void draw_background(Buffer *out, const Axis *axis, const Chart *chart, const Marks *marks)
{
    open_stretched(out, axis);
    buffer_append_string(out, "<use href=#gaps class=gaps /></svg><g class=marks>");
    use_marks(out, axis, chart, marks);
    buffer_append_string(out, "</g><svg y=-7 height=3>");
    use_marks(out, axis, chart, marks);
    buffer_append_string(out, "</svg>");
}

// A number that would cover a graver finding's is left out.
static void number_marks(Buffer *out, const Axis *axis, const Chart *chart, const Marks *marks)
{
    bool is_taken[NUMBER_SLOTS + 3] = {};
    for (const FindingMark *mark = marks->items; mark < marks->items + marks->count; mark++) {
        if (!is_marked_in(chart, mark)) {
            continue;
        }
        const double across = percent_across(axis, finding_times(mark->finding).first_nanoseconds);
        const size_t slot = (size_t)(fmin(fmax(across, 0), 100) * NUMBER_SLOTS / 100) + 1;
        if (!is_taken[slot]) {
            is_taken[slot - 1] = is_taken[slot] = is_taken[slot + 1] = true;
            buffer_printf(
                out, "<a href=#finding%zu><text class='tag %s' x=%.2f%% y=-11>%zu</text></a>",
                mark->number, reading_text(mark->finding, &finding_severity), across, mark->number);
        }
    }
}

static void append_legend(Buffer *out, Unit unit, const Line lines[], size_t count)
{
    buffer_append_string(out, "<table class=legend><tr><th><th>mean<th>peak");
    for (size_t index = 0; index < count; index++) {
        const Bucket whole = series_whole(&lines[index].series);
        buffer_printf(out, "<tr class=line%zu><td>", index);
        plain_append_markup(out, lines[index].name);
        buffer_printf(out, "<td>%s<td>%s", format_quantity(unit, bucket_mean(whole)).text,
                      format_quantity(unit, bucket_highest(whole)).text);
    }
    buffer_append_string(out, "</table>");
}

// Says so in a line, in place of an empty chart.
static bool tell_if_empty(Buffer *out, const Chart *chart)
{
    bool is_known = false;
    for (size_t index = 0; index < chart->line_count; index++) {
        const double peak = line_peak(&chart->lines[index]);
        if (peak > 0) {
            return false;
        }
        is_known |= !isnan(peak);
    }
    buffer_printf(out, "<p class=empty><b>%s</b> %s</p>\n", chart->plan->title,
                  is_known ? "none seen" : "unknown");
    return true;
}

void draw_chart(Buffer *out, const Axis *axis, Chart *chart, const Marks *marks)
{
    if (tell_if_empty(out, chart)) {
        return;
    }
    const size_t count = chart_choose_lines(chart);
    const Line *lines = chart->lines;
    double peak = chart->plan->least_top;
    for (size_t index = 0; index < count; index++) {
        peak = fmax(peak, line_peak(&lines[index]));
    }
    const Unit unit = chart_unit(chart);
    const double top = top_of_scale(unit, peak);
    buffer_printf(out, "<figure><figcaption>%s</figcaption><svg class=chart>", chart->plan->title);
    draw_background(out, axis, chart, marks);
    number_marks(out, axis, chart, marks);
    draw_time_axis(out, axis);
    draw_scale(out, unit, top);
    open_stretched(out, axis);
    for (size_t index = count; index-- > 0;) {
        if (line_peak(&lines[index]) > 0) {
            buffer_printf(out, "<g class=line%zu>", index);
            draw_steps(out, &lines[index], top, true);
            draw_steps(out, &lines[index], top, false);
            buffer_append_string(out, "</g>");
        }
    }
    buffer_append_string(out, "</svg></svg>");
    append_legend(out, unit, lines, count);
    buffer_append_string(out, "</figure>\n");
}
