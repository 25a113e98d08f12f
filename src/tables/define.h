// For the .c files of this folder: turns a table's lists into its objects.
#pragma once

#include "tables/schema.h"
#include "tables/table_list.h"

#define SCHEMA_TABLE_ID(table) table##_table_id,
enum { ALL_TABLES(SCHEMA_TABLE_ID) };

// The arguments after the lists are members of TableType.
#define DEFINE_TABLE(table, COLUMNS, FIELDS, ...)                            \
    DEFINE_LISTS(table, COLUMNS, FIELDS);                                    \
    const TableType table##_table = {TABLE_NAMED(table), TABLE_LISTS(table), \
                                     .column_count = LENGTH_OF(table##_columns), __VA_ARGS__}

#define DEFINE_LISTS(table, COLUMNS, FIELDS)                                     \
    FIELDS(SCHEMA_FIELD)                                                         \
    static const Column table##_columns[] = {COLUMNS(SCHEMA_COLUMN)};            \
    static const Field *const table##_fields[] = {FIELDS(SCHEMA_FIELD_ADDRESS)}; \
    _Static_assert(LENGTH_OF(table##_columns) <= MAX_COLUMNS, "too many columns")

#define TABLE_NAMED(table) .name = #table, .id = table##_table_id
#define TABLE_LISTS(table) \
    .columns = table##_columns, .fields = table##_fields, .field_count = LENGTH_OF(table##_fields)

#define SCHEMA_COLUMN(id, name, kind, unit) {name, kind, unit},
#define SCHEMA_FIELD(table, name, title, unit, help, ...) \
    const Field table##_##name = {&table##_table, #name, title, unit, help, __VA_ARGS__};
#define SCHEMA_FIELD_ADDRESS(table, name, ...) &table##_##name,
