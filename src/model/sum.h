// Sums of readings: over rows (a group, a total) or over time (a longer interval).
//
// A sum is again a pair of rows whose counters differ by the summed rises, so the evaluator derives
// its fields like any other's: an average wait is total wait over total requests.
#pragma once

#include "model/reading.h"

// It starts zeroed.
typedef struct Sum {
    Row *now;
    Row *rise; // the counters' summed rises, and the gauges as they were at the start
    double seconds;
    double blind_seconds; // over time: for which the row had no rates
    uint32_t members;
} Sum;

// Begins a sum over rows. Its type may hold more columns than its members do.
void sum_begin(Sum *sum, const TableType *type, Key key);

// Adds another row. Labels and texts stay known only while all members agree.
void sum_add_member(Sum *sum, const Reading *reading);
// Adds only the columns from `first` on: a thread's process, once for all its threads.
void sum_add_columns(Sum *sum, const Reading *reading, ColumnId first, bool is_first);

// These add another interval of the same row, and need no sum_begin. `table_seconds` is how long
// that interval was for its table. Gauges keep their latest value.
void sum_add_later(Sum *sum, const Reading *reading, double table_seconds);
void sum_add_earlier(Sum *sum, const Reading *reading, double table_seconds);

// The result, which takes over the sum's rows: give them back with reading_release.
Reading sum_finish(Sum *sum, const Sample *sample);
void sum_free(Sum *sum);

void reading_retain(const Reading *reading);
void reading_release(const Reading *reading);
