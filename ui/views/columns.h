// Which fields a table of rows shows, and in which order a narrow page gives them up.
#pragma once

#include "model/sample.h"

typedef struct ShownField {
    const Field *field;
    uint8_t priority; // the highest number goes first; 0 never does
} ShownField;

typedef ARRAY_OF(ShownField) ShownFields;

// NULL where the field is not among them.
ShownField *shown_find(const ShownFields *shown, const Field *field);
void shown_add(ShownFields *shown, const ShownField fields[], size_t count);
// Adds the table's fields that have a priority.
void shown_add_usual(ShownFields *shown, const TableType *table);
void shown_remove(ShownFields *shown, const Field *field);
// Removes what no row of their one table knows, such as a limit that nobody has set.
void shown_remove_unknown(ShownFields *shown, const Sample *sample);
// The same for the lines of source files alone, which native code does not have.
void shown_remove_unknown_lines(ShownFields *shown, const Sample *sample);
// Makes sure that a field is seen, as the one to sort by must be. A new one stands before the
// closing text. Takes NULL.
void shown_insist(ShownFields *shown, const Field *field);

// Whether any row of the field's table knows it.
bool machine_has(const Sample *sample, const Field *field);
// Whether only delay accounting measures it.
bool field_is_delay(const Field *field);

enum { MAX_CHOSEN_COLUMNS = 96 };

// The columns of one screen's tasks. It is plain data, so that settings can hold it by the names
// of its fields. The thread id and the command line join it while H and c ask for them.
typedef struct ColumnChoice {
    const Field *fields[MAX_CHOSEN_COLUMNS];
    size_t count; // 0 for the screen's own
} ColumnChoice;

// The field's index, or the count if it is not there.
size_t column_choice_place(const ColumnChoice *columns, const Field *field);
bool column_choice_holds(const ColumnChoice *columns, const Field *field);
