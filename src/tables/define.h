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
#define TABLE_LISTS(table, COLUMNS)                                                              \
    .columns = table##_columns, .fields = table##_fields,                                        \
    .field_count = LENGTH_OF(table##_fields), .counters = SCHEMA_SET(0 COLUMNS(SCHEMA_COUNTER)), \
    .references = SCHEMA_SET(0 COLUMNS(SCHEMA_REFERENCE))

// Each adds a column's bit, if it is of one of two kinds.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SCHEMA_BIT(id, kind, one, other) \
    | (unsigned _BitInt(MAX_COLUMNS))((kind) == (one) || (kind) == (other)) << (id)
// NOLINTEND(bugprone-macro-parentheses)
#define SCHEMA_COUNTER(id, name, kind, unit) SCHEMA_BIT(id, kind, COUNTER, COUNTER32)
#define SCHEMA_REFERENCE(id, name, kind, unit) SCHEMA_BIT(id, kind, TEXT, ROWS)
// clang-format off
#define SCHEMA_SET(bits) {{(uint64_t)(bits), (uint64_t)((bits) >> 64), (uint64_t)((bits) >> 128)}}
// clang-format on
static_assert(MAX_COLUMNS == 3 * 64, "SCHEMA_SET lists each word");

#define SCHEMA_COLUMN(id, name, kind, unit) {name, kind, unit},
#define SCHEMA_FIELD(table, name, title, unit, help, ...) \
    const Field table##_##name = {&table##_table, #name, title, unit, help, __VA_ARGS__};
#define SCHEMA_FIELD_ADDRESS(table, name, ...) &table##_##name,
