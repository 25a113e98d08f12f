#include "query/filter.h"

#include <fnmatch.h>
#include <stdlib.h>

// A share of 0.07 comes out as 7.000000000000001%, which is not above 7.
static const double rounding_error = 1e-13;

void filter_free(Filter *filter)
{
    if (filter == NULL) {
        return;
    }
    for (size_t index = 0; index < filter->parts.count; index++) {
        filter_free(filter->parts.items[index]);
    }
    if (filter->pattern != NULL) {
        regfree(filter->pattern);
    }
    free(filter->parts.items);
    free(filter->pattern);
    free(filter->text);
    free(filter->source);
    buffer_free(&filter->last_text);
    free(filter);
}

static Truth test_number(const Filter *filter, double value)
{
    if (isnan(value)) {
        return TRUTH_UNKNOWN;
    }
    Relation relation = value < filter->number ? RELATION_BELOW : RELATION_ABOVE;
    if (fabs(value - filter->number) <= fabs(value) * rounding_error) {
        relation = RELATION_EQUAL;
    }
    return (filter->relations & relation) != 0 ? TRUTH_YES : TRUTH_NO;
}

static bool text_matches(const Filter *filter, const char *text)
{
    switch (filter->kind) {
    case FILTER_WILDCARDS:
        return fnmatch(filter->text, text, 0) == 0;
    case FILTER_CONTAINS:
        return strcasestr(text, filter->text) != NULL;
    case FILTER_PATTERN:
        return regexec(filter->pattern, text, 0, NULL, 0) == 0;
    default:
        return strcmp(text, filter->text) == 0;
    }
}

static Truth test_text(Filter *filter, const char *text)
{
    if (text == NULL) {
        return TRUTH_UNKNOWN;
    }
    if (filter->last_text.length == 0 || strcmp(text, filter->last_text.bytes) != 0) {
        filter->last_text.length = 0;
        buffer_append(&filter->last_text, text, strlen(text) + 1);
        filter->last_matched = text_matches(filter, text);
    }
    return filter->last_matched ? TRUTH_YES : TRUTH_NO;
}

const Reading *filter_reading_for(const Reading *reading, const Field *field)
{
    return field->table->shape == TABLE_OF_ONE ? sample_only(reading->sample, field->table)
                                               : reading;
}

// One part that is `decisive` settles it.
static Truth test_parts(Filter *filter, const Reading *reading, const Field *withheld,
                        Truth decisive)
{
    Truth truth = -decisive;
    for (size_t index = 0; index < filter->parts.count && truth != decisive; index++) {
        const Truth part = filter_truth(filter->parts.items[index], reading, withheld);
        truth = part != -decisive ? part : truth;
    }
    return truth;
}

static Truth test_field(Filter *filter, const Reading *reading)
{
    return filter->kind == FILTER_NUMBER
               ? test_number(filter, reading_number(reading, filter->field))
               : test_text(filter, reading_text(reading, filter->field));
}

Truth filter_truth(Filter *filter, const Reading *reading, const Field *withheld)
{
    Truth truth = TRUTH_UNKNOWN;
    if (filter->field == NULL) {
        truth = test_parts(filter, reading, withheld,
                           filter->kind == FILTER_ANY ? TRUTH_YES : TRUTH_NO);
    } else if (filter->field != withheld) {
        truth = test_field(filter, filter_reading_for(reading, filter->field));
    }
    if (truth == TRUTH_UNKNOWN && filter->unknown_fails) {
        truth = TRUTH_NO;
    }
    return filter->is_negated ? -truth : truth;
}

bool filter_keeps(Filter *filter, const Reading *reading)
{
    return filter == NULL || filter_truth(filter, reading, NULL) == TRUTH_YES;
}

void filter_want(const Filter *filter, Wants *wants)
{
    if (filter == NULL) {
        return;
    }
    if (filter->field != NULL) {
        wants_add_field_of_all(wants, filter->field);
    }
    for (size_t index = 0; index < filter->parts.count; index++) {
        filter_want(filter->parts.items[index], wants);
    }
}
