// The one evaluator. It alone knows about wraps, resets, new rows, raw units and zero divisors.
//
// An unknown number is NAN, so it spreads through arithmetic and fails every comparison.
// An unknown text is NULL. A NULL reading knows nothing.
#pragma once

#include "model/reading.h"

#include <math.h>

double reading_number(const Reading *reading, const Field *field);
const char *reading_text(const Reading *reading, const Field *field);
bool reading_knows(const Reading *reading, const Field *field);

// The child rows of a UNIT_ROWS field.
size_t reading_child_count(const Reading *reading, const Field *field);
Reading reading_child(const Reading *reading, const Field *field, size_t index);

// Whether the field is 0 (or unknown) for every row that did not change.
bool field_follows_activity(const Field *field);
// Whether any counter of the row rose.
bool reading_is_active(const Reading *reading);

bool column_is_counter(const Column *column);
// Whether its values add up over time, where others are averaged.
bool field_counts_events(const Field *field);
// How much a value counts in an average over time: a wait per request once for each request, a
// count of events once, and all else for as long as it lasted.
double reading_weight(const Reading *reading, const Field *field, double seconds);

// For formulas: columns in base units.
double reading_current(const Reading *reading, ColumnId column);
double reading_delta(const Reading *reading, ColumnId column);
// The signed change of a gauge.
double reading_change(const Reading *reading, ColumnId column);
const char *reading_column_text(const Reading *reading, ColumnId column);
// The name that a LABEL column picks.
const char *reading_choice(const Reading *reading, ColumnId column, const char *const names[],
                           size_t count);

// A formula: the time since the uptime in the field's OF(...).
double time_since(const Reading *reading, const Field *field);
// Another: the first column of its OF(...) is a power, and the second an energy to use instead.
double power_drawn(const Reading *reading, const Field *field);

// For reading_raw_delta: the rise of a counter that stands lower than before.
bool reading_delta_after_fall(const Reading *reading, ColumnId column, uint64_t *delta);

// A counter's rise in its raw unit. False when unknown.
static inline bool reading_raw_delta(const Reading *reading, ColumnId column, uint64_t *delta)
{
    if (!row_knows(reading->now, column) ||
        !(reading->from_zero || row_knows(reading->before, column))) {
        return false;
    }
    const uint64_t now = reading->now->cells[column].number;
    const uint64_t before = reading->before != NULL ? reading->before->cells[column].number : 0;
    *delta = now - before;
    return now >= before || reading_delta_after_fall(reading, column, delta);
}

// Whether one object can have gone from the one row to the other in that time.
bool reading_is_possible(const Reading *reading);

static inline double divide(double dividend, double divisor)
{
    return divisor > 0 ? dividend / divisor : NAN;
}

static inline double known_or_zero(double number)
{
    return isnan(number) ? 0 : number;
}

// Unlike fmax and fmin, these keep an unknown number unknown.
static inline double at_least_zero(double number)
{
    return number < 0 ? 0 : number;
}

static inline double at_most(double number, double limit)
{
    return number > limit ? limit : number;
}
