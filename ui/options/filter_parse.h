// From a filter as people type it to its tests. docs/filters.md describes the language.
#pragma once

#include "base/error.h"
#include "query/filter.h"

enum { MAX_FILTER_BYTES = 4096, MAX_FILTER_DEPTH = 64 };

// NULL with the error set, and `fault_offset` at the byte where the trouble starts.
// A blank text keeps every task.
Filter *parse_filter(const char *text, size_t *fault_offset, Error *error);
// The same for a condition that raises a finding. It compares something, and can be about threads
// or about tables of a single row.
Filter *parse_condition(const char *text, size_t *fault_offset, Error *error);
// Puts the place of the fault before its cause.
bool fail_at_place(Error *error, const char *text, size_t fault_offset, const Error *cause);
// Tasks with the text in their name, command or user, or with it as their id.
Filter *filter_for_text(const char *text);
// Takes over two whole filters of one table. `first` may be NULL.
Filter *filter_both(Filter *first, Filter *second);
