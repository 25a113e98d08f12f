// The load and the findings of each sample in a period, worked out a little at a time.
#pragma once

#include "tables/finding.h"
#include "ui/monitor/monitor.h"

typedef struct Mark {
    Place place;
    TimeRange interval;
    float busy_percent;
    bool has_new_finding; // one that the sample before lacked
    Severity severity;    // the worst; a note where there is no finding
} Mark;

// It starts zeroed but for the store.
typedef struct Survey {
    Store *store;
    TimeRange period; // its end may be moved later at any time
    // They run to the first sample past the period, so that neighbouring surveys overlap.
    ARRAY_OF(Mark) marks;

    Monitor *monitor;
    ARRAY_OF(Key) standing; // the last sample's findings
    bool knows_standing;
} Survey;

void survey_begin(Survey *survey, TimeRange period);
void survey_free(Survey *survey);

// Works until that time on the monotonic clock. Returns whether there is more to do for now.
bool survey_work(Survey *survey, int64_t deadline_nanoseconds);
