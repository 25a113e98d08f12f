// Kernel files that name their numbers: meminfo, vmstat, snmp and the like.
#pragma once

#include "model/row.h"

// A name that ends in '*' stands for all that begin so. The first entry that fits takes a value,
// and values that go to the same column add up.
typedef struct NamedValue {
    const char *name;
    ColumnId column;
} NamedValue;

// In place of a column, to keep a name from a later pattern.
enum { IGNORED_VALUE = MAX_COLUMNS };

typedef struct NamedValues {
    const NamedValue *items;
    size_t count;
} NamedValues;

#define NAMED_VALUES(array) ((NamedValues){array, LENGTH_OF(array)})

// A line for each: "name 12" or "name: 12 kB". A NUL must follow the text, as after kernel_read.
void read_named_lines(Row *row, NamedValues wanted, Span text);
// On one line: "name 12 name 34".
void read_named_pairs(Row *row, NamedValues wanted, Span line);
// A line of names and, below it, a line of numbers; both begin with `heading`.
void read_named_columns(Row *row, NamedValues wanted, Span text, const char *heading);
