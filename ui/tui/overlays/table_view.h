// All rows of one table, on the whole screen.
#pragma once

#include "ui/tui/view/stack.h"

typedef struct TableViewKind {
    const char *title;
    const Field *order; // which also names the table
    const Field *tie_break;
    const char *when_empty;
} TableViewKind;

// `kind` must last.
void table_view_open(const Input *input, const TableViewKind *kind);
