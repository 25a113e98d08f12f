// What happened over one interval: a reading for each row. Screens, reports and rules read this.
// A sample belongs to one thread, and its readings live as long as it does.
#pragma once

#include "model/evaluate.h"
#include "model/snapshot.h"

typedef struct Readings {
    const Reading *items; // in the order of their keys
    size_t count;
    const uint32_t *moved; // the indices of the rows that changed or are new
    size_t moved_count;
    double seconds;   // 0 without an earlier read
    bool is_present;  // false when the table was not collected
    bool is_repeated; // its collector sat this interval out, so these are its latest readings
} Readings;

static inline const Reading *moved_reading(const Readings *readings, size_t index)
{
    return &readings->items[readings->moved[index]];
}

// The same in a walk that reads much of each.
static inline const Reading *moved_reading_in_walk(const Readings *readings, size_t index)
{
    const Reading *reading = moved_reading(readings, index);
    if (index + PREFETCH_DISTANCE < readings->moved_count) {
        const Reading *ahead = moved_reading(readings, index + PREFETCH_DISTANCE);
        row_prefetch(ahead->now, reading->now->type);
        row_prefetch(ahead->before, reading->now->type);
    }
    return reading;
}

// For a walk through all rows, which would otherwise wait for the memory of each in turn.
static inline const Reading *reading_in_walk(const Readings *readings, size_t index)
{
    if (index + PREFETCH_DISTANCE < readings->count) {
        const char *row = (const char *)readings->items[index + PREFETCH_DISTANCE].now;
        __builtin_prefetch(row);
        __builtin_prefetch(row + CACHE_LINE_BYTES);
    }
    return &readings->items[index];
}

// The same where it reads much of each.
static inline const Reading *whole_reading_in_walk(const Readings *readings, size_t index)
{
    const Reading *reading = &readings->items[index];
    if (index + PREFETCH_DISTANCE < readings->count) {
        row_prefetch(reading[PREFETCH_DISTANCE].now, reading->now->type);
    }
    return reading;
}

// Whether they have rates, which no earlier sample had.
static inline bool readings_are_fresh(const Readings *readings)
{
    return readings->seconds > 0 && !readings->is_repeated;
}

// A snapshot by itself, of which only gauges are known.
Sample *sample_new(const Snapshot *snapshot);
// The interval from `previous`, which it frees, to `snapshot`. With a NULL `previous`, at a
// baseline and after a reboot, there is none.
Sample *sample_replace(Sample *previous, const Snapshot *snapshot);
void sample_free(Sample *sample);

// Adds or replaces a table of finished values, and takes over the caller's reference to it.
void sample_attach(Sample *sample, const Table *table);

// The end of the interval.
const Moment *sample_moment(const Sample *sample);
double sample_seconds(const Sample *sample);
// False for a sample that has no earlier snapshot.
bool sample_has_interval(const Sample *sample);
// The snapshot at its end. NULL for the sum of a period.
const Snapshot *sample_snapshot(const Sample *sample);

// Never NULL: a table that was not collected has no readings.
const Readings *sample_table(const Sample *sample, const TableType *type);

// These return NULL where there is no such row.
const Reading *sample_find(const Sample *sample, const TableType *type, Key key);
const Reading *sample_only(const Sample *sample, const TableType *type);
// The last row whose major key is `major`: a process by its pid, a CPU by its number.
const Reading *sample_find_major(const Sample *sample, const TableType *type, uint64_t major);
// The sum of the rows of a totalled table.
const Reading *sample_total(const Sample *sample, const TableType *type);
// The highest value of a field among the rows of its table.
double sample_peak(const Sample *sample, const Field *field);
// A thread's process.
const Reading *reading_owner(const Reading *reading);

// A field of a TABLE_OF_ONE.
double sample_number(const Sample *sample, const Field *field);
const char *sample_text(const Sample *sample, const Field *field);

// The index of the first reading whose key is not below `key`.
size_t readings_lower_bound(const Readings *readings, Key key);
