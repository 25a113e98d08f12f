#include "collectors/probes/timers/rhythm.h"

#include <math.h>

static const double median_precision = 0.03;

// The median ignores pauses, but is only as fine as the histogram. The mean is exact without them.
static uint64_t period_of(const Histogram *intervals, uint64_t count)
{
    const uint64_t median = histogram_percentile_nanoseconds(intervals, 0.5);
    const uint64_t mean = intervals->total_nanoseconds / count;
    return fabs((double)mean - (double)median) <= median_precision * (double)median ? mean : median;
}

Rhythm rhythm_of(const Histogram *intervals)
{
    const uint64_t count = histogram_count(intervals);
    const uint64_t period = period_of(intervals, count);
    const uint64_t last = histogram_step_of(period + period / 12);
    uint64_t regular = 0;
    for (uint64_t step = histogram_step_of(period - period / 12); step <= last; step++) {
        regular += intervals->counts[step];
    }
    return (Rhythm){period, count > 1 ? (double)regular / (double)count : NAN};
}
