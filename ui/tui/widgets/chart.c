#include "ui/tui/widgets/chart.h"

#include "ui/tui/widgets/value_style.h"

// Of a picture on one line, which must not touch the one above.
enum { LINE_STEPS = RISE_STEPS - 1 };

// Less than this part of the scale is drawn as nothing.
static constexpr double LEAST_PART = 0.005;
// So that a trickle does not fill a scale of its own.
static constexpr double LEAST_TOP_BYTES = 100 * 1024;

int steps_of(double value, double top, int steps)
{
    return value >= LEAST_PART * top ? MAX(1, (int)lround(at_most(value / top, 1) * steps)) : 0;
}

void draw_meter(Area line, Meter meter)
{
    const Style styles[METER_PARTS] = {meter.hue, soft_tone(meter.hue), STYLE_FAINT};
    const int width = line.width;
    double sum_pct = 0;
    for (size_t part = 0; part < METER_PARTS; part++) {
        sum_pct += known_or_zero(meter.parts_pct[part]);
        const int end = (int)lround(at_most(sum_pct / 100, 1) * width);
        put_repeated(&line, styles[part], symbols()->meter[part], end - (width - line.width));
    }
    put_repeated(&line, STYLE_RULE, isnan(meter.parts_pct[0]) ? L' ' : symbols()->bar_track,
                 line.width);
}

void draw_bar(Area line, double percent)
{
    draw_meter(line, (Meter){is_high_load(percent) ? STYLE_WARNING : STYLE_CHART, {percent}});
}

void draw_plain_bar(Area line, double percent)
{
    draw_meter(line, (Meter){STYLE_CHART, {percent}});
}

// The floor shows that zero was measured.
static void put_rise(Area *line, Style style, double value, double top, bool has_floor)
{
    const int steps = steps_of(value, top, LINE_STEPS);
    const bool is_floor = steps == 0 && has_floor && !isnan(value);
    const bool is_slight = 2 * LINE_STEPS * value < top;
    put_symbol(line, is_slight ? STYLE_RULE : style, symbols()->rises[is_floor ? 1 : steps]);
}

void put_level(Area *line, double percent)
{
    put_rise(line, is_high_load(percent) ? STYLE_WARNING : STYLE_CHART, percent, 100, true);
}

// The next of 1, 2, 5, 10, ... in the unit's own steps, so that the scale seldom changes.
static double round_top(double peak, Unit unit)
{
    const bool is_bytes = unit == UNIT_BYTES || unit == UNIT_BYTES_PER_SECOND;
    double prefix = is_bytes ? 1024 : unit == UNIT_SECONDS ? 1e-3 : 1;
    static const double rounds[] = {1, 2, 5, 10, 20, 50, 100, 200, 500};
    peak = is_bytes ? fmax(peak, LEAST_TOP_BYTES) : peak;
    while (rounds[LENGTH_OF(rounds) - 1] * prefix < peak) {
        prefix *= is_bytes ? 1024 : 1000;
    }
    size_t index = 0;
    while (rounds[index] * prefix < peak) {
        index++;
    }
    return rounds[index] * prefix;
}

double scale_top(const Field *field, double peak)
{
    return field->unit == UNIT_PERCENT && !(peak > 100.5)
               ? 100
               : round_top(known_or_zero(peak), field->unit);
}

static void draw_past(Area line, GraphSource source, bool has_floor)
{
    if (area_is_empty(line)) {
        return;
    }
    Series series = window_series(source.window, source.row, source.field, (size_t)line.width);
    const double top = scale_top(source.field, bucket_highest(series_whole(&series)));
    const Style hue = soft_tone(hue_of(source.field));
    take_left(&line, line.width - (int)series.buckets.count);
    for (size_t index = 0; index < series.buckets.count; index++) {
        const double value = bucket_mean(series.buckets.items[index]);
        put_rise(&line, is_long_wait(source.field, value) ? STYLE_WARNING : hue, value, top,
                 has_floor);
    }
    series_free(&series);
}

void draw_sparkline(Area line, GraphSource source)
{
    draw_past(line, source, true);
}

void draw_trend(Area line, GraphSource source)
{
    if (window_has_moved(source.window, source.row)) {
        draw_past(line, source, false);
    }
}
