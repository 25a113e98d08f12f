// The single tests of a filter, made from the values that were typed.
#pragma once

#include "base/error.h"
#include "ui/options/filter_tokens.h"

Filter *new_filter(Filter content);
Filter *equality(const Field *field, double number);

// A comparison with one value, which is not negated. NULL with the error set.
Filter *test_of_value(const Field *field, FilterOperator comparison, Token value, Error *error);
// Whether values between commas can be compared with the field. In an amount, a comma is a point.
bool field_takes_lists(const Field *field);

// Rows whose field holds the text. Unless it `is_literal`, wildcards and anchors count too.
Filter *search_of_field(const Field *field, const char *text, bool is_literal);
// The same in the name, command, user, container and pod of tasks, or as their id.
Filter *search_of_tasks(const char *text, bool is_literal);
