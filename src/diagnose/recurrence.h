// Bursts that come back. They are too short for a symptom to last, and may fall across two samples
// so that neither shows their full height. They are therefore found by their rise above the quiet
// time between them, and measured by their area, which no phase changes.
#pragma once

#include "time/series.h"

// Buckets in a row. They are counted back from the end, so that they fit any series that ends now.
typedef struct Burst {
    size_t newest_age;
    size_t oldest_age;
    double ago_seconds; // of its centre of weight
    double area;        // above the floor, in the figure's unit times seconds
} Burst;

typedef struct Recurrence {
    ARRAY_OF(Burst) bursts; // newest first; none where nothing recurs
    double period_seconds;  // the mean time from one to the next
    bool is_regular;
    double floor; // the figure between bursts
    double area;  // of a burst, on average
    // How far back they reach, with the quiet bucket before the first.
    size_t span_buckets;
    double span_seconds;
} Recurrence;

// The bursts that still recur at the end of a series: three at even gaps, or more at any. Each
// rises by `least_rise` or more. The series must keep each value apart.
Recurrence recurrence_find(const Series *series, double least_rise);
void recurrence_free(Recurrence *recurrence);

// How another figure goes with the bursts: a process's use, or a queue.
typedef struct Accompaniment {
    double area;       // above its own level between them, for each burst on average; 0 if steady
    size_t with_count; // the bursts in which it rose
} Accompaniment;

// `other` ends at the same time. Where it is unknown, as for a process that had ended, it adds
// nothing.
Accompaniment recurrence_compare(const Recurrence *recurrence, const Series *other);
