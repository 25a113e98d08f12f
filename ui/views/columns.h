// Which fields a table of rows shows, and in which order a narrow page gives them up.
#pragma once

#include "tables/schema.h"

typedef struct ShownField {
    const Field *field;
    uint8_t priority; // the highest number goes first; 0 never does
} ShownField;

typedef ARRAY_OF(ShownField) ShownFields;

// NULL where the field is not among them.
ShownField *shown_find(const ShownFields *shown, const Field *field);
// Adds the table's fields that have a priority.
void shown_add_usual(ShownFields *shown, const TableType *table);
// Makes sure that a field is seen, as the one to sort by must be. A new one stands before the
// closing text. Takes NULL.
void shown_insist(ShownFields *shown, const Field *field);
