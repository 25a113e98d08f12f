// How much of a chosen period a recording has samples for. What is true of those is not thereby
// true of the period.
#pragma once

#include "base/buffer.h"
#include "history/codec/frame.h"
#include "model/sample.h"

// It starts zeroed.
typedef struct Coverage {
    TimeRange asked;
    bool reaches_present; // the period runs up to now, on a machine that should be recording
    TimeRange seen;       // from the first sample to the last
    double seconds;       // that the samples cover
    double last_interval_seconds;
} Coverage;

void coverage_add(Coverage *coverage, const Sample *sample);

// Whether more is missing than lies between two samples.
bool coverage_has_gaps(const Coverage *coverage);
// Whether samples should have come up to the present, and have stopped.
bool coverage_has_stopped(const Coverage *coverage);

// "recorded 2027-01-01 03:00:00 to 03:05:00", and with gaps ", only 5 min of the period's 15 min"
void coverage_append(Buffer *out, const Coverage *coverage);
// "the recording stops at 2027-01-01 03:05:00, 10 min ago"
void coverage_append_stop(Buffer *out, const Coverage *coverage);
