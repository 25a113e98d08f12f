// All rows of one table, on the whole screen.
#pragma once

#include "ui/tui/view/stack.h"
#include "ui/tui/widgets/list.h"

typedef struct TableViewKind {
    const char *title;
    const Field *order; // which also names the table
    const Field *tie_break;
    const char *when_empty;
    bool (*keeps)(const Reading *row, const void *unused); // optional
    const ShownField *columns;                             // optional; ends with a NULL field
} TableViewKind;

// Sets the query and columns of a list of those rows.
void table_view_prepare(List *list, const TableViewKind *kind, const Scene *scene);

// `kind` must last.
void table_view_open(const Input *input, const TableViewKind *kind);
