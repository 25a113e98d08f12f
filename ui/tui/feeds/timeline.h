// The load and the findings of each sample in a range, which it scans a little at a time.
#pragma once

#include "tables/finding.h"
#include "ui/monitor/monitor.h"

typedef struct Mark {
    Place place;
    TimeRange interval;
    float busy_percent;
    bool has_new_finding; // one that began in it
    Severity severity;    // the worst; a note where there is no finding
} Mark;

// It starts zeroed but for the store.
typedef struct Timeline {
    Store *store;
    TimeRange range; // its end may be moved later at any time
    // They run to the first sample past the range, so that neighbouring timelines overlap.
    ARRAY_OF(Mark) marks;

    Monitor *monitor;
} Timeline;

void timeline_begin(Timeline *timeline, TimeRange range);
void timeline_free(Timeline *timeline);

// Works until that time on the monotonic clock. Returns whether there is more to do for now.
bool timeline_scan(Timeline *timeline, int64_t deadline_nanoseconds);
