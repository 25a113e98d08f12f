// Tables, fields and users as people name them.
#pragma once

#include "tables/catalog.h"
#include "ui/options/option.h"

// Choices: the tables that a report can hold; task fields by name, then the others as TABLE.FIELD.
// A field's text lasts until the next call.
const char *table_choice(size_t index);
const char *field_choice(size_t index);

// These return NULL with the error set.
const TableType *parse_table(Span word, Error *error);
// TABLE.FIELD, or a field's name, title or alias in the first of `tables` that has it.
// `*table` is set to the table that the word names, or to NULL if it names none.
const Field *parse_field(Span word, TableSet tables, const TableType **table, Error *error);

// Suggests the nearest local user.
bool fail_unknown_user(const char *name, Error *error);
