// The recent past, for sparklines and rules: the latest sample whole, and of earlier ones the rows
// that moved. It reaches as far back as it is asked to, within a number of bytes for each table, so
// a table with thousands of busy rows remembers less; each reading's seconds say how much.
#pragma once

#include "model/sample.h"

enum { WINDOW_MAX_SAMPLES = 400 };

typedef struct Window Window;

// How far back a window is read: whichever of the two is further, up to WINDOW_MAX_SAMPLES.
typedef struct Reach {
    double seconds;
    size_t samples;
    double thread_seconds; // for all threads together; beyond that they get less room
} Reach;

// At first it reaches as far as it can.
Window *window_new(void);
void window_free(Window *window);
void window_set_reach(Window *window, Reach reach);

// Makes the sample that ends at `snapshot`, and returns it so that findings can be attached.
// Everything that the window handed out before is gone. A sample with no interval (a baseline,
// a reboot) empties the window.
Sample *window_advance(Window *window, const Snapshot *snapshot);

// NULL before the first snapshot.
const Sample *window_latest(const Window *window);
// Age 0 is the latest. Earlier ones have their totals and tables of one, but may lack other rows.
const Sample *window_sample(const Window *window, size_t age);
// The time that the window covers, and how many intervals that is.
double window_seconds(const Window *window);
size_t window_count(const Window *window);
// The part of that time for which it still has all of a table's rows.
double window_seconds_with_rows(const Window *window, const TableType *type);
// How many of the latest intervals make up `seconds`: at least 1 unless there is none.
size_t window_count_within(const Window *window, double seconds);

// About the last `seconds` as one sample. Each table is folded when first asked for, at a cost
// that grows with its rows, so leave the task tables alone until a symptom calls for them.
const Sample *window_span(const Window *window, double seconds);

// One row's field in the last `count` intervals, oldest first; NAN where it is not known.
// `row` is a reading of the latest sample or of a span, or NULL for a TABLE_OF_ONE.
// While a row goes on being read, that much of its past is kept, however busy its table is.
void window_series(const Window *window, const Reading *row, const Field *field, double values[],
                   size_t count);

// The same series over about the last `seconds`, summarised. All NAN where nothing is known.
typedef struct Trend {
    double first;
    double last;
    double lowest;
    double highest;
    double mean;    // weighted by the intervals' lengths
    double seconds; // from the end of the first known interval to the end of the last
    size_t count;   // known intervals
    size_t rises;   // how often it rose, and fell, from one to the next
    size_t falls;
} Trend;

Trend window_trend(const Window *window, const Reading *row, const Field *field, double seconds);
