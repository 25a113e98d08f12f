// Finding tables and fields by name, and sets of tables.
#pragma once

#include "base/span.h"
#include "tables/schema.h"

// In report order; a table's id is its index.
extern const TableType *const all_tables[TABLE_COUNT];

// These return NULL for an unknown name.
const TableType *table_named(Span name);
const Field *field_named(const TableType *table, Span name);
// Also by title or by another tool's name for it, in any letter case.
const Field *field_called(const TableType *table, Span word);

static inline bool field_belongs_to(const Field *field, const TableType *table)
{
    return field->table->fields == table->fields;
}

static inline bool field_is_number(const Field *field)
{
    return field->unit != UNIT_TEXT && field->unit != UNIT_LETTER && field->unit != UNIT_ROWS;
}

const char *field_source(const Field *field);

typedef unsigned _BitInt(TABLE_COUNT) TableSet;

static inline TableSet table_bit(const TableType *table)
{
    return (TableSet)1 << table->id;
}

// What is collected when nobody asks for more: every table that is not expensive.
TableSet usual_tables(void);
