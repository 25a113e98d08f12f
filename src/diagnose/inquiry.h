// What a rule is given, and how it reports. One inquiry is made for each sample.
//
// Rules look at the latest sample first, and only at its moved rows. They turn to the recent
// past, and to who is to blame, once that shows a symptom.
#pragma once

#include "base/buffer.h"
#include "diagnose/growth.h"
#include "diagnose/kinds.h"
#include "diagnose/standing.h"
#include "diagnose/thresholds.h"
#include "diagnose/watchlist.h"
#include "model/format.h"
#include "model/time/window.h"
#include "tables/finding.h"

// Readings that are taken only while a symptom calls for them.
typedef enum ExpensiveReading {
    EXPENSIVE_SOCKETS,
    EXPENSIVE_FILE_OWNERS,
    EXPENSIVE_OPEN_FILES,
    EXPENSIVE_COUNT
} ExpensiveReading;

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
    const Watchlist *watchlist;
    const Growth *growth;
    bool may_end_soon;  // the watch may not last until slow trends are sure
    Standing *standing; // takes the findings
    bool *calls_for;    // by ExpensiveReading
} Inquiry;

typedef struct Finding {
    Kind kind;
    Severity severity;
    Buffer subject;
    Buffer summary;
    Buffer evidence;
    Buffer next;
    Table *culprits;
    double magnitude;   // puts the worst first among those of one kind and severity
    bool is_logged;     // by the kernel, so that it counts for that step of the checklist too
    bool is_tentative;  // it was nothing after all if it ends
    int32_t living_pid; // of the first culprit that can still be looked at; 0 for none
} Finding;

// Whether a figure reaches a threshold. While a finding of that kind stands, a little less will
// do, so that a figure which hovers around the threshold does not switch it on and off.
bool reaches(const Inquiry *inquiry, Kind kind, double figure, double threshold);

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
// The same row over the recent past.
const Reading *recent_reading(const Inquiry *inquiry, const Reading *reading);

Finding finding_begin(Kind kind, Severity severity, const char *subject);
// Adds a culprit after the earlier ones, unless it is among them.
void finding_accuse(Finding *finding, int32_t pid, const char *name);
// Takes all its culprits back.
void finding_acquit(Finding *finding);
// Adds "label figure" to the evidence, unless the figure is unknown.
void finding_cite(Finding *finding, const char *label, const Reading *reading, const Field *field);
void finding_cite_number(Finding *finding, const char *label, Unit unit, double number);
void finding_cite_text(Finding *finding, const char *label, const char *text);
// For a sentence about one of `count` alike: adds "The same goes for 3 more CPUs."
void finding_count_others(Finding *finding, size_t count, const char *noun);
// Adds a step to take, in which each PID stands for `living_pid`. Without one it adds none.
void finding_advise(Finding *finding, const char *advice);
// Hands the finding in, and frees it.
void finding_report(const Inquiry *inquiry, Finding *finding);

static inline Severity severity_if(bool is_critical)
{
    return is_critical ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

// For a "%s" in a sentence.
#define FIGURE(reading, field) format_quantity((field).unit, reading_number(reading, &(field))).text
#define QUANTITY(unit, number) format_quantity(unit, number).text
