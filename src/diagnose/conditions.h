// A condition of the user's own, which raises a finding for each row that meets it.
#pragma once

#include "query/filter.h"
#include "tables/finding.h"

typedef struct Condition {
    Severity severity;
    Filter *filter;
    ARRAY_OF(const Filter *) tests; // the first of each field that it reads
} Condition;

typedef ARRAY_OF(Condition) Conditions;

// Takes over a whole filter.
void conditions_add(Conditions *conditions, Severity severity, Filter *filter);
void conditions_free(Conditions *conditions);

// The field that keeps it from being decided for that row, or NULL. A figure that has no value
// because there is nothing to measure, such as the wait at an idle disk, does not count.
const Field *condition_lacks(const Condition *condition, const Reading *row);

// "/srv", "postgres (1044)", "memory". The caller frees it.
char *row_called(const Reading *row);
