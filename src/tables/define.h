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
#define TABLE_LISTS(table, COLUMNS)                                                            \
    .columns = table##_columns, .fields = table##_fields,                                      \
    .field_count = LENGTH_OF(table##_fields), .counters = SCHEMA_SET(COLUMNS, SCHEMA_COUNTER), \
    .gauges = SCHEMA_SET(COLUMNS, SCHEMA_GAUGE),                                               \
    .references = SCHEMA_SET(COLUMNS, SCHEMA_REFERENCE)

// Each adds a column's bit to one word of a ColumnSet, if it is of one of two kinds. One _BitInt
// would do, but clang has none that wide on arm64.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SCHEMA_BIT(word, one, other, id, name, kind, unit) \
    | (uint64_t)((id) / 64 == (word) && ((kind) == (one) || (kind) == (other))) << (id) % 64
// NOLINTEND(bugprone-macro-parentheses)
#define SCHEMA_COUNTER_0(...)   SCHEMA_BIT(0, COUNTER, COUNTER32, __VA_ARGS__)
#define SCHEMA_COUNTER_1(...)   SCHEMA_BIT(1, COUNTER, COUNTER32, __VA_ARGS__)
#define SCHEMA_COUNTER_2(...)   SCHEMA_BIT(2, COUNTER, COUNTER32, __VA_ARGS__)
#define SCHEMA_GAUGE_0(...)     SCHEMA_BIT(0, GAUGE, GAUGE, __VA_ARGS__)
#define SCHEMA_GAUGE_1(...)     SCHEMA_BIT(1, GAUGE, GAUGE, __VA_ARGS__)
#define SCHEMA_GAUGE_2(...)     SCHEMA_BIT(2, GAUGE, GAUGE, __VA_ARGS__)
#define SCHEMA_REFERENCE_0(...) SCHEMA_BIT(0, TEXT, ROWS, __VA_ARGS__)
#define SCHEMA_REFERENCE_1(...) SCHEMA_BIT(1, TEXT, ROWS, __VA_ARGS__)
#define SCHEMA_REFERENCE_2(...) SCHEMA_BIT(2, TEXT, ROWS, __VA_ARGS__)
#define SCHEMA_SET(COLUMNS, BIT) {{0 COLUMNS(BIT##_0), 0 COLUMNS(BIT##_1), 0 COLUMNS(BIT##_2)}}
// clang-format on
static_assert(MAX_COLUMNS == 3 * 64, "SCHEMA_SET lists each word");

#define SCHEMA_COLUMN(id, name, kind, unit) {name, kind, unit},
#define SCHEMA_FIELD(table, name, title, unit, help, ...) \
    const Field table##_##name = {&table##_table, #name, title, unit, help, __VA_ARGS__};
#define SCHEMA_FIELD_ADDRESS(table, name, ...) &table##_##name,
