// A bucket for each field of each row, or of each name, over any number of samples. Where a period
// gives the rises and the latest levels, this gives the means and the peaks.
#pragma once

#include "model/sample.h"
#include "time/series.h"

typedef struct RolledField {
    double latest; // in the last sample that had the subject: the sum of its rows, or NAN
    Bucket bucket; // over the time for which the subject was there
} RolledField;

// A row, or all rows of one name.
typedef struct Subject {
    Key key;    // the row's, or one made from the name
    char *name; // outside text; NULL for a row
    uint64_t last_sample;
    RolledField fields[]; // in the order in which they were followed
} Subject;

typedef struct Rollup Rollup;

// By name, a program is one subject however often it is started, and memory does not grow with
// time: among thousands that have gone, those with the least of the first field are forgotten.
// With a NULL `named_by`, each row is a subject.
Rollup *rollup_new(const Field *named_by);
// Takes NULL.
void rollup_free(Rollup *rollup);
// Before the first sample. By name, the field must derive from its own row alone.
void rollup_follow(Rollup *rollup, const Field *field);

// The rows of the first field's table, if the sample has them and an interval.
void rollup_add(Rollup *rollup, const Sample *sample);
void rollup_add_rows(Rollup *rollup, const Readings *rows, double seconds);

// The time for which the table was there.
double rollup_seconds(const Rollup *rollup);
// Each subject in turn, then NULL. Start with a cursor of 0.
const Subject *rollup_next(const Rollup *rollup, size_t *cursor);
// The same for the subjects of the latest sample.
const Subject *rollup_next_present(const Rollup *rollup, size_t *cursor);
// NULL when absent.
const Subject *rollup_find(const Rollup *rollup, Key key);
// False only for a subject that was never forgotten.
bool rollup_may_have_forgotten(const Rollup *rollup, Key key);

// The place in a subject of a field that is followed.
size_t rollup_place(const Rollup *rollup, const Field *field);
// Over the whole time; NAN where it was never known. Counts of events are added up instead, since a
// rare one would round to 0. A name uses nothing while it is absent, which also holds for a NULL
// subject, but the levels and waits of a device count only while it is there.
double rollup_mean(const Rollup *rollup, const Subject *subject, const Field *field);
double rollup_peak(const Rollup *rollup, const Subject *subject, const Field *field);
