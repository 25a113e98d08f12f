// What a filter compares a field with.
#pragma once

#include "base/error.h"
#include "query/filter.h"

// A number in the field's unit: "1.5G", "5%", "20 ms", "10k/s", "yes".
bool parse_amount(const char *text, const Field *field, double *number, Error *error);

// An extended regular expression that ignores letter case. NULL with the error set.
regex_t *parse_pattern(const char *text, Error *error);
