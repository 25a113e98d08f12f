// A condition on the rows of one table, as a tree of tests.
//
// A test of an unknown value is neither true nor false, and stays so when it is negated.
#pragma once

#include "base/buffer.h"
#include "model/sample.h"
#include "tables/wants.h"

#include <regex.h>

typedef enum FilterKind {
    FILTER_ALL, // of the parts
    FILTER_ANY,
    FILTER_NUMBER,
    FILTER_SAME_TEXT,
    FILTER_WILDCARDS,
    FILTER_CONTAINS, // in any letter case
    FILTER_PATTERN,
} FilterKind;

// Bits: where a value may lie, seen from the filter's number.
typedef enum Relation {
    RELATION_BELOW = 1 << 0,
    RELATION_EQUAL = 1 << 1,
    RELATION_ABOVE = 1 << 2,
} Relation;

// In this order, "and" is the least of its parts and "or" the greatest.
typedef enum Truth {
    TRUTH_NO = -1,
    TRUTH_UNKNOWN = 0,
    TRUTH_YES = 1,
} Truth;

typedef struct Filter Filter;

struct Filter {
    FilterKind kind;
    bool is_negated;
    bool unknown_fails; // an unknown value simply fails the test, as in a search for a word
    ARRAY_OF(Filter *) parts;

    const Field *field;
    unsigned relations;
    double number;
    char *text;
    regex_t *pattern;

    // The threads of a process come in a row, with one command line that is searched only once.
    Buffer last_text;
    bool last_matched;

    // Of the whole filter only.
    const TableType *table;
    char *source; // as typed
};

// Takes NULL.
void filter_free(Filter *filter);

// A NULL filter keeps every row.
bool filter_keeps(Filter *filter, const Reading *reading);
// `withheld` may be NULL, or a field that is taken to be unknown.
Truth filter_truth(Filter *filter, const Reading *reading, const Field *withheld);
// Where a test of that field looks: the reading, or the single row of the field's own table.
const Reading *filter_reading_for(const Reading *reading, const Field *field);
// Adds the fields that it reads. Takes NULL.
void filter_want(const Filter *filter, Wants *wants);
