// Even buckets along the wall clock, which the series of one drawing share. A bucket that no
// interval fell into is empty.
#pragma once

#include "base/clock.h"
#include "time/series.h"

typedef struct Axis {
    TimeRange range;
    int64_t origin_nanoseconds; // where the first bucket begins
    double bucket_nanoseconds;  // 0 while it has no range
} Axis;

// The range in exactly so many buckets.
Axis axis_of(TimeRange range, size_t bucket_count);
// One that holds `more` too, in at most so many buckets. Each old bucket lies within a new one.
Axis axis_widened(const Axis *axis, TimeRange more, size_t most_buckets);
bool axes_have_same_buckets(const Axis *one, const Axis *other);
// Where a time lies, counted in buckets.
double axis_place(const Axis *axis, int64_t wall_nanoseconds);

// A value that held for an interval. What lies outside of the axis's range is left out.
void axis_put(const Axis *axis, Series *series, TimeRange interval, double value);
// Takes a series from one axis to a wider one.
void axis_move(const Axis *from, const Axis *to, Series *series);
