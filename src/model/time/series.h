// One figure over time, for graphs, trends and growth. A series with a limit grows coarser with
// age, so it covers any length of time in the same memory.
#pragma once

#include "base/allocate.h"

// Neighbouring values as one. It starts zeroed.
typedef struct Bucket {
    double seconds;
    double weight; // of the known values; 0 where there is none
    double sum;    // weighted
    double lowest;
    double highest;
} Bucket;

// A value that held for so many seconds. NAN is a time in which it is not known.
Bucket bucket_of(double value, double seconds);
void bucket_join(Bucket *bucket, Bucket later);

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

double series_seconds(const Series *series);
// What lies between two times, counted from its start. A bucket on the edge counts in part.
Bucket series_between(const Series *series, double from_seconds, double to_seconds);
Bucket series_whole(const Series *series);
