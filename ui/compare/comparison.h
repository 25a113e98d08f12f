// What differs between two periods, most telling first.
#pragma once

#include "ui/compare/side.h"

typedef struct MeasureChange {
    const Topic *topic;
    const Measure *measure;
    const char *subject; // outside text; NULL for the machine as a whole
    double means[2];
    double peaks[2];
    bool is_present[2];
    double score; // from 0 for the same to nearly 1
} MeasureChange;

// A device or program that only one period has.
typedef struct UnmatchedSubject {
    const Topic *topic;
    const char *name;
    double score;
} UnmatchedSubject;

typedef ARRAY_OF(MeasureChange) Changes;
typedef ARRAY_OF(UnmatchedSubject) UnmatchedSubjects;

// It points into its sides.
typedef struct Comparison {
    const Side *sides;
    Changes resources;
    Changes programs;
    Changes steady;  // headline measures that stayed much the same
    Changes unknown; // measures that only one period knows at all, with no subject
    UnmatchedSubjects appeared;
    UnmatchedSubjects vanished;
} Comparison;

// With `keeps_all`, what hardly changed is listed too.
Comparison comparison_of(const Side sides[2], bool keeps_all);
void comparison_free(Comparison *comparison);

// `limit` holds for each list.
void comparison_append_text(Buffer *out, const Comparison *comparison, size_t limit, size_t width);
void comparison_append_json(Buffer *out, const Comparison *comparison, size_t limit);
