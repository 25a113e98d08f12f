#include "time/series.h"

#include <stdlib.h>

// Intervals that should be equal differ a little, so a smaller overlap is none.
static constexpr double LEAST_OVERLAP = 0.05;

// Rounding must not take a mean past the values that it is made of.
double bucket_mean(Bucket bucket)
{
    return bucket.weight > 0 ? MAX(bucket.lowest, MIN(bucket.sum / bucket.weight, bucket.highest))
                             : NAN;
}

double bucket_lowest(Bucket bucket)
{
    return bucket.weight > 0 ? bucket.lowest : NAN;
}

double bucket_highest(Bucket bucket)
{
    return bucket.weight > 0 ? bucket.highest : NAN;
}

void series_free(Series *series)
{
    free(series->buckets.items);
    *series = (Series){series->most_buckets};
}

// Joins the neighbours that together are no longer than this part of their age.
static void coarsen(Series *series, double part_of_age)
{
    Bucket *buckets = series->buckets.items;
    double age = series_seconds(series);
    size_t kept = 0;
    for (size_t index = 0; index < series->buckets.count; index++) {
        age -= buckets[index].seconds;
        if (kept > 0 && buckets[kept - 1].seconds + buckets[index].seconds <= part_of_age * age) {
            bucket_join(&buckets[kept - 1], buckets[index]);
        } else {
            buckets[kept++] = buckets[index];
        }
    }
    series->buckets.count = kept;
}

void series_add(Series *series, double value, double seconds)
{
    const size_t most = series->most_buckets;
    if (most > 0 && series->buckets.count >= most) {
        double part_of_age = 4 / (double)most;
        while (series->buckets.count > most - most / 8) {
            coarsen(series, part_of_age);
            part_of_age *= 1.25;
        }
    }
    if (seconds > 0) {
        ARRAY_PUSH(&series->buckets, bucket_of(value, seconds));
    }
}

Bucket series_at(const Series *series, size_t index)
{
    return index < series->buckets.count ? series->buckets.items[index] : (Bucket){};
}

double series_seconds(const Series *series)
{
    double seconds = 0;
    for (size_t index = 0; index < series->buckets.count; index++) {
        seconds += series->buckets.items[index].seconds;
    }
    return seconds;
}

Bucket series_between(const Series *series, double from_seconds, double to_seconds)
{
    Bucket result = {};
    double start = 0;
    for (size_t index = 0; index < series->buckets.count && start < to_seconds; index++) {
        const Bucket *bucket = &series->buckets.items[index];
        const double overlap = MIN(start + bucket->seconds, to_seconds) - MAX(start, from_seconds);
        if (overlap > 0 &&
            overlap > LEAST_OVERLAP * MIN(bucket->seconds, to_seconds - from_seconds)) {
            const double part = overlap / bucket->seconds;
            bucket_join(&result, (Bucket){overlap, part * bucket->weight, part * bucket->sum,
                                          bucket->lowest, bucket->highest});
        }
        start += bucket->seconds;
    }
    return result;
}

Bucket series_whole(const Series *series)
{
    Bucket whole = {};
    for (size_t index = 0; index < series->buckets.count; index++) {
        bucket_join(&whole, series->buckets.items[index]);
    }
    return whole;
}
