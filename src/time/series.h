// One figure over time, for graphs, trends and growth. A series with a limit grows coarser with
// age, so it covers any length of time in the same memory.
#pragma once

#include "base/allocate.h"

#include <math.h>
#include <sys/param.h>

// Neighbouring values as one. It starts zeroed.
typedef struct Bucket {
    double seconds;
    double weight; // of the known values; 0 where there is none
    double sum;    // weighted
    double lowest;
    double highest;
} Bucket;

// A value that held for so many seconds, and counts in a mean by its weight. NAN is a time in which
// it is not known.
static inline Bucket bucket_weighted(double value, double seconds, double weight)
{
    return isnan(value) ? (Bucket){seconds}
                        : (Bucket){seconds, weight, value * weight, value, value};
}

static inline Bucket bucket_of(double value, double seconds)
{
    return bucket_weighted(value, seconds, seconds);
}

static inline void bucket_join(Bucket *bucket, Bucket later)
{
    bucket->seconds += later.seconds;
    if (later.weight > 0) {
        const bool is_first = bucket->weight == 0;
        bucket->lowest = is_first ? later.lowest : MIN(bucket->lowest, later.lowest);
        bucket->highest = is_first ? later.highest : MAX(bucket->highest, later.highest);
        bucket->weight += later.weight;
        bucket->sum += later.sum;
    }
}

// These are NAN where nothing is known.
double bucket_mean(Bucket bucket);
double bucket_lowest(Bucket bucket);
double bucket_highest(Bucket bucket);

// It starts zeroed, but for its limit.
typedef struct Series {
    size_t most_buckets;      // 0 keeps each value apart
    ARRAY_OF(Bucket) buckets; // oldest first
} Series;

void series_free(Series *series);
void series_add(Series *series, double value, double seconds);

// An empty one past its end.
Bucket series_at(const Series *series, size_t index);
double series_seconds(const Series *series);
// What lies between two times, counted from its start. A bucket on the edge counts in part.
Bucket series_between(const Series *series, double from_seconds, double to_seconds);
Bucket series_whole(const Series *series);
