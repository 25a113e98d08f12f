// The last minute of every row, sample by sample, from which rules and screens take their periods
// and series. Graphs may have it reach further back.
#pragma once

#include "model/sample.h"
#include "tables/finding.h"
#include "time/series.h"

enum { MAX_GRAPH_SAMPLES = 400 };

typedef struct Window Window;

Window *window_new(void);
void window_free(Window *window);
// It keeps every row for `seconds`, and `graph_samples` intervals of the machine's own figures.
// Rows are kept that long too, but in a table where hundreds move.
void window_set_reach(Window *window, double seconds, size_t graph_samples);

// Makes the sample that ends at `snapshot`, and returns it so that findings can be attached. The
// sample before it is gone. One with no interval (a baseline, a reboot) empties the past.
Sample *window_advance(Window *window, const Snapshot *snapshot);

// NULL before the first snapshot.
const Sample *window_latest(const Window *window);
// How many intervals it holds, and how many of the latest make up `seconds`: at least 1 unless
// there is none.
size_t window_count(const Window *window);
size_t window_count_within(const Window *window, double seconds);
// The time that those cover.
double window_seconds_within(const Window *window, double seconds);
// The time that so many of the latest cover.
double window_seconds_of(const Window *window, size_t count);
// It counts the intervals that have been added.
size_t window_serial(const Window *window);
// The gravest finding in the intervals of those ages, where the latest has age 0.
Severity window_severity(const Window *window, size_t first_age, size_t end_age);
// Whether the row has changed in the time for which it is kept.
bool window_has_moved(const Window *window, const Reading *row);

// About the last `seconds` as one sample, which the caller frees. It lacks the bulky tables.
// Each table is summed when it is first read, so it must not be read once the window has advanced.
Sample *window_period(const Window *window, double seconds);

// One row's field in up to `count` of the latest intervals, a bucket for each. The caller frees it.
// `row` is NULL for a TABLE_OF_ONE.
Series window_series(const Window *window, const Reading *row, const Field *field, size_t count);
