// What a rule is given. One inquiry is made for each sample.
//
// Rules look at the latest sample first, and only at its moved rows. They turn to the recent
// past, and to who is to blame, once that shows a symptom.
#pragma once

#include "diagnose/alerting.h"
#include "diagnose/calls.h"
#include "diagnose/deaths.h"
#include "diagnose/episodes.h"
#include "diagnose/growth.h"
#include "diagnose/kinds.h"
#include "diagnose/thresholds.h"
#include "diagnose/watchlist.h"
#include "time/window.h"

// The sums that rules have asked for in this sample.
typedef struct SummedPeriod {
    size_t intervals;
    Sample *sum;
} SummedPeriod;

typedef ARRAY_OF(SummedPeriod) Periods;

typedef struct Inquiry {
    const Window *window;
    const Sample *latest;
    Periods *periods;
    const Thresholds *limit;
    const Alerting *alerting; // NULL outside a check
    const Watchlist *watchlist;
    const Growth *growth;
    const DeathLog *deaths;
    bool may_end_soon;     // the watch may not last until slow trends are sure
    bool is_too_early;     // for rates: only events count, which would not show again
    const char *recording; // its path, or empty, where the samples are of the past; else NULL
    Episodes *episodes;    // takes the findings
    EvidenceCalls *calls;  // takes the requests for evidence
} Inquiry;

// Asks for evidence that is too expensive to have always: sockets, say, or a probe's table. It
// comes in later samples, for as long as the rule keeps asking. `step` is that of the findings it
// serves.
void call_for(const Inquiry *inquiry, Step step, Request request);

// Whether there is no such finding about that row yet, or only one that began moments ago.
bool is_news(const Inquiry *inquiry, Kind kind, const Reading *row);

// Whether a figure reaches a threshold. While there is such a finding about that row, a little less
// will do, so that a figure which hovers around the threshold does not switch it on and off.
bool reaches_for(const Inquiry *inquiry, Kind kind, const Reading *row, double figure,
                 double threshold);
// The same for a finding about the machine.
bool reaches(const Inquiry *inquiry, Kind kind, double figure, double threshold);

// Whether most buckets of a series reach it.
bool mostly_reaches(const Inquiry *inquiry, Kind kind, const Reading *row, const Series *series,
                    double threshold);
// Whether a field reaches a threshold now, and did in most of the recent intervals.
// `row` is NULL for a TABLE_OF_ONE.
bool persists(const Inquiry *inquiry, Kind kind, const Reading *row, const Field *field,
              double threshold);
// For what comes in bursts: whether it reaches a threshold now, and on the recent average.
bool averages(const Inquiry *inquiry, Kind kind, const Reading *row, const Field *field,
              double threshold);

// About the last `seconds` as one sample. It is summed on first use, so wait for a symptom.
const Sample *last_period(const Inquiry *inquiry, double seconds);
// The same over the few seconds for which a symptom must last.
const Sample *recent_period(const Inquiry *inquiry);

// A field over those few seconds, a bucket for each interval. The caller frees it.
Series recent_series(const Inquiry *inquiry, const Reading *row, const Field *field);
// Its mean, lowest and highest.
Bucket recent_values(const Inquiry *inquiry, const Reading *row, const Field *field);
// The same row over the last `seconds`, and over the recent past.
const Reading *reading_over(const Inquiry *inquiry, const Reading *reading, double seconds);
const Reading *recent_reading(const Inquiry *inquiry, const Reading *reading);
