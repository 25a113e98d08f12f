// The period of a series of intervals, and how well they keep to it.
#pragma once

#include "collectors/probes/bpf/histogram.h"

typedef struct Rhythm {
    uint64_t period;      // in the histogram's unit
    double regular_share; // of the intervals within about 10% of it; NAN for a single interval
} Rhythm;

// The histogram must not be empty.
Rhythm rhythm_of(const Histogram *intervals);
