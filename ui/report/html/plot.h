// Lines over one time axis, in a fixed number of buckets that widen as the period grows.
// A bucket keeps its mean and its peak, and one that no value fell into stays empty.
#pragma once

#include "base/allocate.h"
#include "base/key_map.h"
#include "history/codec/frame.h"

enum { PLOT_BUCKETS = 1024 };

typedef struct Slot {
    float sum;
    float seconds; // 0 while it is empty
    float peak;
} Slot;

typedef struct Line {
    char *name;
    Key key;
    double rank; // the owner's
    double peak;
    Slot buckets[PLOT_BUCKETS];
} Line;

// It starts zeroed.
typedef struct Plot {
    TimeRange period;
    int64_t origin_nanoseconds;
    int64_t bucket_nanoseconds;
    ARRAY_OF(Line *) lines;
} Plot;

void plot_free(Plot *plot);

// The plot owns the line.
Line *plot_add_line(Plot *plot, const char *name);
// Empties a line, for another use.
void line_restart(Line *line, const char *name);

// Widens the axis to hold the period.
void plot_cover(Plot *plot, TimeRange period);
// The interval must be covered. An unknown value adds nothing.
void plot_add(const Plot *plot, Line *line, TimeRange interval, double value);

// Where a time lies, counted in buckets.
double plot_place(const Plot *plot, int64_t wall_nanoseconds);
// Over the time for which it has values; NAN where there is none.
double line_mean(const Line *line);
