// A sample as the points of its metric families: family by family, and no series twice.
#pragma once

#include "ui/report/metrics/families.h"

typedef struct Point {
    size_t family;
    Span labels;
    uint64_t labels_hash;
    double value;
} Point;

typedef struct PointSink {
    void (*take)(void *context, const Point *point);
    void *context;
} PointSink;

typedef struct Points Points;

// The families must outlive it.
Points *points_new(const Families *families, PointSink sink);
void points_free(Points *points);

void points_of_sample(Points *points, Report *report, const Sample *sample);
