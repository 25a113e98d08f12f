// For the .c files of this folder: turns a table's lists into its objects.
#pragma once

#include "schema/schema.h"

// The arguments after the lists are members of TableType.
#define DEFINE_TABLE(table, COLUMNS, FIELDS, ...)                                     \
    DEFINE_LISTS(table, COLUMNS, FIELDS);                                             \
    const TableType table##_table = {TABLE_NAMED(table), TABLE_LISTS(table, COLUMNS), \
                                     .column_count = LENGTH_OF(table##_columns), __VA_ARGS__}

#define DEFINE_LISTS(table, COLUMNS, FIELDS)                                     \
    FIELDS(SCHEMA_FIELD)                                                         \
    static const Column table##_columns[] = {COLUMNS(SCHEMA_COLUMN)};            \
    static const Field *const table##_fields[] = {FIELDS(SCHEMA_FIELD_ADDRESS)}; \
    static_assert(LENGTH_OF(table##_columns) <= MAX_COLUMNS, "too many columns")

#define TABLE_NAMED(table) .name = #table, .id = table##_table_id
#define TABLE_LISTS(table, COLUMNS)                                                \
    .columns = table##_columns, .fields = table##_fields,                          \
    .field_count = LENGTH_OF(table##_fields),                                      \
    .counters = {{0 COLUMNS(SCHEMA_LOW_COUNTER), 0 COLUMNS(SCHEMA_HIGH_COUNTER)}}, \
    .references = {{0 COLUMNS(SCHEMA_LOW_REFERENCE), 0 COLUMNS(SCHEMA_HIGH_REFERENCE)}}

// Each adds a column's bit to one word of a ColumnSet, if it is of one of two kinds.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SCHEMA_BIT(word, id, kind, one, other) \
    | (uint64_t)((id) / 64 == (word) && ((kind) == (one) || (kind) == (other))) << (id) % 64
// NOLINTEND(bugprone-macro-parentheses)
#define SCHEMA_LOW_COUNTER(id, name, kind, unit) SCHEMA_BIT(0, id, kind, COUNTER, COUNTER32)
#define SCHEMA_HIGH_COUNTER(id, name, kind, unit) SCHEMA_BIT(1, id, kind, COUNTER, COUNTER32)
#define SCHEMA_LOW_REFERENCE(id, name, kind, unit) SCHEMA_BIT(0, id, kind, TEXT, ROWS)
#define SCHEMA_HIGH_REFERENCE(id, name, kind, unit) SCHEMA_BIT(1, id, kind, TEXT, ROWS)

#define SCHEMA_COLUMN(id, name, kind, unit) {name, kind, unit},
#define SCHEMA_FIELD(table, name, title, unit, help, ...) \
    const Field table##_##name = {&table##_table, #name, title, unit, help, __VA_ARGS__};
#define SCHEMA_FIELD_ADDRESS(table, name, ...) &table##_##name,
