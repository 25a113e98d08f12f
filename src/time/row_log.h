// The recent intervals of one row: its latest state, and how to undo each change. A change takes
// about 15 bytes where the row takes hundreds, and an interval at rest takes none.
#pragma once

#include "model/reading.h"

// Intervals are numbered as they come, and the numbers wrap. A log must be trimmed to fewer.
typedef uint16_t IntervalNumber;

// It starts zeroed.
typedef struct RowLog {
    const Row *latest;
    uint8_t *changes; // oldest first
    uint32_t length;
    uint32_t capacity;
} RowLog;

// For a row that moved in the interval `now`.
void row_log_add(RowLog *log, const Reading *reading, IntervalNumber now);
// Keeps the latest `count` intervals. Returns false, with nothing left to free, if none moved.
bool row_log_trim(RowLog *log, IntervalNumber now, size_t count);

// A walk back through a log.
typedef struct Rewind {
    const RowLog *log;
    IntervalNumber now;
    uint32_t length;  // of the changes that are not yet undone
    const Row *state; // the row before the others; NULL before it began
    // Room for two rows that borrow their texts, and are never retained.
    alignas(Row) char scratch[2][sizeof(Row) + MAX_COLUMNS * sizeof(Cell)];
} Rewind;

void rewind_begin(Rewind *rewind, const RowLog *log, IntervalNumber now);
// How many intervals ago the next change was; SIZE_MAX if there is none.
size_t rewind_next_age(const Rewind *rewind);
// Undoes it, and gives the reading of its interval without a sample or a length. The rows last
// until the next step, but the first step's `now` is the log's latest row.
// Earlier changes below `age_limit` join the reading for as long as their rises simply add up.
Reading rewind_step(Rewind *rewind, size_t age_limit);
