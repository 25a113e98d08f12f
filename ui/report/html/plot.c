#include "ui/report/html/plot.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const int64_t least_bucket_nanoseconds = 1 << 20;

void plot_free(Plot *plot)
{
    for (size_t index = 0; index < plot->lines.count; index++) {
        free(plot->lines.items[index]->name);
        free(plot->lines.items[index]);
    }
    free(plot->lines.items);
}

void line_restart(Line *line, const char *name)
{
    free(line->name);
    *line = (Line){copy_string(name)};
}

Line *plot_add_line(Plot *plot, const char *name)
{
    Line *line = NEW(Line);
    line_restart(line, name);
    ARRAY_PUSH(&plot->lines, line);
    return line;
}

static void add_to_bucket(Slot *bucket, Slot more)
{
    *bucket = (Slot){bucket->sum + more.sum, bucket->seconds + more.seconds,
                     MAX(bucket->peak, more.peak)};
}

static int64_t slot_of(const Plot *plot, int64_t wall_nanoseconds)
{
    return (wall_nanoseconds - plot->origin_nanoseconds) / plot->bucket_nanoseconds;
}

// Widths are powers of two and origins their multiples, so an old bucket lies within one new one.
static void move_buckets(Line *line, const Plot *from, const Plot *to)
{
    Slot moved[PLOT_BUCKETS] = {};
    for (int64_t index = 0; index < PLOT_BUCKETS; index++) {
        if (line->buckets[index].seconds > 0) {
            const int64_t start = from->origin_nanoseconds + index * from->bucket_nanoseconds;
            add_to_bucket(&moved[slot_of(to, start)], line->buckets[index]);
        }
    }
    memcpy(line->buckets, moved, sizeof moved);
}

void plot_cover(Plot *plot, TimeRange period)
{
    const Plot before = *plot;
    if (plot->bucket_nanoseconds > 0) {
        period.first_nanoseconds = MIN(period.first_nanoseconds, before.period.first_nanoseconds);
        period.last_nanoseconds = MAX(period.last_nanoseconds, before.period.last_nanoseconds);
    }
    plot->period = period;
    plot->bucket_nanoseconds = MAX(plot->bucket_nanoseconds, least_bucket_nanoseconds);
    for (;; plot->bucket_nanoseconds *= 2) {
        plot->origin_nanoseconds = period.first_nanoseconds & -plot->bucket_nanoseconds;
        if (slot_of(plot, period.last_nanoseconds) < PLOT_BUCKETS) {
            break;
        }
    }
    if (plot->origin_nanoseconds != before.origin_nanoseconds ||
        plot->bucket_nanoseconds != before.bucket_nanoseconds) {
        for (size_t index = 0; index < plot->lines.count; index++) {
            move_buckets(plot->lines.items[index], &before, plot);
        }
    }
}

void plot_add(const Plot *plot, Line *line, TimeRange interval, double value)
{
    if (isnan(value)) {
        return;
    }
    line->peak = MAX(line->peak, value);
    int64_t index = slot_of(plot, interval.first_nanoseconds);
    for (int64_t start = interval.first_nanoseconds; start < interval.last_nanoseconds; index++) {
        const int64_t end = MIN(plot->origin_nanoseconds + (index + 1) * plot->bucket_nanoseconds,
                                interval.last_nanoseconds);
        const double seconds = seconds_from_nanoseconds(end - start);
        add_to_bucket(&line->buckets[index],
                      (Slot){(float)(value * seconds), (float)seconds, (float)value});
        start = end;
    }
}

double plot_place(const Plot *plot, int64_t wall_nanoseconds)
{
    return (double)(wall_nanoseconds - plot->origin_nanoseconds) / (double)plot->bucket_nanoseconds;
}

double line_mean(const Line *line)
{
    double sum = 0;
    double seconds = 0;
    for (size_t index = 0; index < PLOT_BUCKETS; index++) {
        sum += line->buckets[index].sum;
        seconds += line->buckets[index].seconds;
    }
    return seconds > 0 ? MIN(sum / seconds, line->peak) : NAN;
}
