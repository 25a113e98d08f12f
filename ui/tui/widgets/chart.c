#include "ui/tui/widgets/chart.h"

#include "model/format.h"
#include "ui/tui/widgets/value_style.h"

enum {
    SCALE_COLUMNS = 5,
    LINE_STEPS = RISE_STEPS - 1, // of a picture on one line, which must not touch the one above
};

static Style style_of_load(double percent)
{
    return is_high_load(percent) ? STYLE_WARNING : STYLE_CHART;
}

// How many of `steps` a value fills.
static int steps_of(double value, double top, int steps)
{
    return value > 0 ? (int)lround(at_most(value / top, 1) * steps) : 0;
}

static void draw_styled_bar(Area line, double percent, Style style)
{
    const int halves = steps_of(percent, 100, 2 * line.width);
    put_repeated(&line, style, symbols()->bar, halves / 2);
    put_repeated(&line, style, symbols()->bar_half, halves % 2);
    put_repeated(&line, STYLE_RULE, isnan(percent) ? L' ' : symbols()->bar_track, line.width);
}

void draw_bar(Area line, double percent)
{
    draw_styled_bar(line, percent, style_of_load(percent));
}

void draw_plain_bar(Area line, double percent)
{
    draw_styled_bar(line, percent, STYLE_CHART);
}

// `steps` is what is left of a column from this cell up. The floor shows that zero was measured.
static void put_rise(Area *line, Style style, int steps, bool is_floor)
{
    if (steps <= 0 && is_floor) {
        put_symbol(line, STYLE_RULE, symbols()->rises[1]);
    } else {
        put_symbol(line, style, symbols()->rises[MAX(0, MIN(steps, RISE_STEPS))]);
    }
}

void put_level(Area *line, double percent)
{
    put_rise(line, style_of_load(percent), steps_of(percent, 100, LINE_STEPS), !isnan(percent));
}

// The next of 1, 2, 5, 10, ... in the unit's own steps, so that the scale seldom changes.
static double round_top(double peak, Unit unit)
{
    const bool is_bytes = unit == UNIT_BYTES || unit == UNIT_BYTES_PER_SECOND;
    double prefix = is_bytes ? 1024 : unit == UNIT_SECONDS ? 1e-3 : 1;
    static const double rounds[] = {1, 2, 5, 10, 20, 50, 100, 200, 500};
    while (rounds[LENGTH_OF(rounds) - 1] * prefix < peak) {
        prefix *= is_bytes ? 1024 : 1000;
    }
    size_t index = 0;
    while (rounds[index] * prefix < peak) {
        index++;
    }
    return rounds[index] * prefix;
}

static bool is_share(const Series *series, const Field *field)
{
    return field->unit == UNIT_PERCENT && !(bucket_highest(series_whole(series)) > 100.5);
}

static double top_of(const Series *series, const Field *field)
{
    const double peak = known_or_zero(bucket_highest(series_whole(series)));
    return is_share(series, field) ? 100 : round_top(peak, field->unit);
}

static Series series_of(GraphSource source, int columns)
{
    return window_series(source.window, source.row, source.field,
                         (size_t)MIN(columns, MAX_GRAPH_SAMPLES));
}

static void draw_series(Area area, const Series *series, const Field *field)
{
    const double top = top_of(series, field);
    const bool is_load = field->role == USE_UTILIZATION && is_share(series, field);
    Area unseen = take_left(&area, area.width - (int)series->buckets.count);
    Area floor_line = take_bottom(&unseen, 1);
    put_repeated(&floor_line, STYLE_RULE, area.height > 1 ? symbols()->bar_track : L' ',
                 floor_line.width);
    for (size_t index = 0; index < series->buckets.count; index++) {
        const double value = bucket_mean(series->buckets.items[index]);
        const bool is_high = is_load ? is_high_load(value) : is_long_wait(field, value);
        const Style style = is_high ? STYLE_WARNING : STYLE_CHART;
        Area column = take_left(&area, 1);
        int steps = steps_of(value, top, area.height > 1 ? RISE_STEPS * area.height : LINE_STEPS);
        bool is_floor = !isnan(value);
        for (; steps > 0 || is_floor; steps -= RISE_STEPS, is_floor = false) {
            Area cell = take_bottom(&column, 1);
            put_rise(&cell, style, steps, is_floor);
        }
    }
}

void draw_sparkline(Area line, GraphSource source)
{
    if (!area_is_empty(line)) {
        Series series = series_of(source, line.width);
        draw_series(line, &series, source.field);
        series_free(&series);
    }
}

static void draw_scale(Area area, double top, Unit unit)
{
    for (Area axis = take_right(&area, 1); !area_is_empty(axis);) {
        Area cell = take_line(&axis);
        put_symbol(&cell, STYLE_RULE, symbols()->axis);
    }
    const bool is_plain = unit == UNIT_PERCENT || unit == UNIT_NUMBER || unit == UNIT_COUNT;
    Area top_line = take_line(&area);
    put_right(&top_line, STYLE_FAINT, unit == UNIT_PERCENT ? "%" : "");
    put_right(&top_line, STYLE_FAINT, format_number(is_plain ? UNIT_COUNT : unit, top).text);
    Area bottom_line = take_bottom(&area, 1);
    put_right(&bottom_line, STYLE_FAINT, "0");
}

void draw_graph(Area area, const char *title, GraphSource source)
{
    if (area.height < 2 || area.width <= 2 * SCALE_COLUMNS) {
        return;
    }
    const Unit unit = source.field->unit;
    Series series = series_of(source, area.width - SCALE_COLUMNS - 1);

    Area heading = take_line(&area);
    const double latest = source.row != NULL
                              ? reading_number(source.row, source.field)
                              : sample_number(window_latest(source.window), source.field);
    put_format(&heading, STYLE_HEADING, "%s ", title);
    put_text(&heading, STYLE_STRONG, format_quantity(unit, latest).text);
    draw_scale(take_left(&area, SCALE_COLUMNS + 1), top_of(&series, source.field), unit);
    draw_series(area, &series, source.field);
    series_free(&series);
}
