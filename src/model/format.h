// Numbers as people read them. Machine formats print the plain value instead.
#pragma once

#include "model/reading.h"

// Returned by value, so that `format_number(...).text` can stand in a printf call.
typedef struct NumberText {
    char text[32];
} NumberText;

// For a column: "71.0", "212M", "38ms", "1.2k". "-" when unknown. Always ASCII; 1K is 1,024 bytes.
NumberText format_number(Unit unit, double number);
// For a sentence, with the unit: "71%", "212 MiB/s", "38 ms", "2,204".
NumberText format_quantity(Unit unit, double number);

// The columns that format_number usually needs. Ids and counts can need more, and are never cut.
int unit_columns(Unit unit);
// "bytes per second"
const char *unit_name(Unit unit);

// Any field but child rows, for a column. Text is not yet safe for a terminal.
const char *format_field(const Reading *reading, const Field *field, NumberText *storage);
