#include "time/axis.h"

#include <string.h>

static constexpr int64_t LEAST_BUCKET_NANOSECONDS = 1 << 20;

Axis axis_of(TimeRange range, size_t bucket_count)
{
    const int64_t length = MAX(range.last_nanoseconds - range.first_nanoseconds, 1);
    range.last_nanoseconds = range.first_nanoseconds + length;
    return (Axis){range, range.first_nanoseconds, (double)length / (double)bucket_count};
}

// Widths are powers of two, and origins are their multiples.
Axis axis_widened(const Axis *axis, TimeRange more, size_t most_buckets)
{
    if (axis->bucket_nanoseconds > 0) {
        more.first_nanoseconds = MIN(more.first_nanoseconds, axis->range.first_nanoseconds);
        more.last_nanoseconds = MAX(more.last_nanoseconds, axis->range.last_nanoseconds);
    }
    for (int64_t width = MAX((int64_t)axis->bucket_nanoseconds, LEAST_BUCKET_NANOSECONDS);;
         width *= 2) {
        const Axis wider = {more, more.first_nanoseconds & -width, (double)width};
        if (axis_place(&wider, more.last_nanoseconds) < (double)most_buckets) {
            return wider;
        }
    }
}

bool axes_have_same_buckets(const Axis *one, const Axis *other)
{
    return one->origin_nanoseconds == other->origin_nanoseconds &&
           one->bucket_nanoseconds == other->bucket_nanoseconds;
}

double axis_place(const Axis *axis, int64_t wall_nanoseconds)
{
    return (double)(wall_nanoseconds - axis->origin_nanoseconds) / axis->bucket_nanoseconds;
}

static Bucket *extend_to(Series *series, size_t count)
{
    const size_t had = series->buckets.count;
    if (count > had) {
        ARRAY_RESERVE(&series->buckets, count);
        memset(series->buckets.items + had, 0, (count - had) * sizeof(Bucket));
        series->buckets.count = count;
    }
    return series->buckets.items;
}

void axis_put(const Axis *axis, Series *series, TimeRange interval, double value)
{
    const TimeRange range = axis->range;
    const double start = axis_place(axis, MAX(interval.first_nanoseconds, range.first_nanoseconds));
    const double end = axis_place(axis, MIN(interval.last_nanoseconds, range.last_nanoseconds));
    if (start >= end) {
        return;
    }
    const double bucket_seconds = axis->bucket_nanoseconds / NANOSECONDS_PER_SECOND;
    const int64_t count = (int64_t)ceil(end);
    Bucket *buckets = extend_to(series, (size_t)count);
    for (int64_t index = (int64_t)start; index < count; index++) {
        const double part = MIN((double)index + 1, end) - MAX((double)index, start);
        bucket_join(&buckets[index], bucket_of(value, part * bucket_seconds));
    }
}

void axis_move(const Axis *from, const Axis *to, Series *series)
{
    const int64_t count = (int64_t)series->buckets.count;
    if (count == 0) {
        return;
    }
    const double first = axis_place(to, from->origin_nanoseconds);
    const double step = from->bucket_nanoseconds / to->bucket_nanoseconds;
    // It is about to fill up again.
    Series moved = {};
    ARRAY_RESERVE(&moved.buckets, series->buckets.capacity);
    Bucket *buckets = extend_to(&moved, (size_t)(first + (double)(count - 1) * step) + 1);
    for (int64_t index = 0; index < count; index++) {
        bucket_join(&buckets[(int64_t)(first + (double)index * step)],
                    series->buckets.items[index]);
    }
    series_free(series);
    *series = moved;
}
