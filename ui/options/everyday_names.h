// What people type before they know a field's name: "cpu", "mem", "fds", "disk.busy".
#pragma once

#include "base/span.h"
#include "schema/schema.h"

// The field of the table that a word stands for, or NULL. Where it can stand for several, as "mem"
// does, the `value` that it is compared with decides: "5%" or "1G". That may be NULL.
const Field *field_meant_by(const TableType *table, Span word, const char *value);
