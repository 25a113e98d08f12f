// Finding tables and fields by name.
#pragma once

#include "base/span.h"
#include "schema/schema.h"

// In report order; a table's id is its index.
extern const TableType *const all_tables[TABLE_COUNT];

// These return NULL for an unknown name.
const TableType *table_named(Span name);
const Field *field_named(const TableType *table, Span name);
// Also by title or by another tool's name for it, in any letter case.
const Field *field_called(const TableType *table, Span word);

const char *field_source(const Field *field);

// What is collected when nobody asks for more: every table that is not expensive.
TableSet usual_tables(void);
// The results of probes.
TableSet probe_tables(void);
