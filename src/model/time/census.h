// Means and peaks of some fields over any number of samples, by name and not by key, so that a
// program is one subject however often it is started. Its memory does not grow with the period.
#pragma once

#include "model/sample.h"

enum { MAX_CENSUS_FIELDS = 16 };

typedef struct Counted {
    double latest; // in the last sample that had the subject: the sum of its rows, or NAN
    double peak;   // NAN while nothing is known
    double sum;
    double weight;
} Counted;

typedef struct Subject {
    char *name; // outside text; empty in a table of one row
    Key key;    // of its name
    double seconds;
    uint64_t last_sample;
    Counted fields[];
} Subject;

typedef struct CensusPlan {
    const TableType *table;
    const Field *named_by; // NULL for a table of one row
    // Ends at a NULL. Among thousands of subjects that have gone, those with the least of the
    // first field are forgotten. With `named_by`, each must derive from its own row alone.
    const Field *fields[MAX_CENSUS_FIELDS + 1];
} CensusPlan;

typedef struct Census Census;

Census *census_new(const CensusPlan *plan);
// Takes NULL.
void census_free(Census *census);

void census_add(Census *census, const Sample *sample);

// The time for which the table was there.
double census_seconds(const Census *census);
// Each subject in turn, then NULL. Start with a cursor of 0.
const Subject *census_next(const Census *census, size_t *cursor);
// The same for the subjects of the latest sample.
const Subject *census_next_present(const Census *census, size_t *cursor);
// NULL when absent.
const Subject *census_find(const Census *census, Key key);
// False only for a subject that was never forgotten.
bool census_may_have_forgotten(const Census *census, Key key);

// The field's place in a subject. It must be in the plan.
size_t census_place(const Census *census, const Field *field);
// Over the whole period; NAN where it was never known. Counts of events are added up instead.
// A subject uses nothing while it is absent, which also holds for a NULL one, but the levels and
// waits of a device count only while it is there.
double census_mean(const Census *census, const Subject *subject, const Field *field);
double census_peak(const Census *census, const Subject *subject, const Field *field);
