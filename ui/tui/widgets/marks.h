// The part that a row plays in the warnings that stand.
#pragma once

#include "model/sample.h"
#include "ui/tui/terminal/canvas.h"

typedef enum Part { PART_NONE, PART_VICTIM, PART_SUBJECT, PART_CULPRIT } Part;

typedef struct RowMark {
    Part part;
    Style style;
    wchar_t sign;
    const char *word; // NULL for none
} RowMark;

// For a process, any row that names one, or a device or cgroup that a warning is about.
RowMark mark_of(const Reading *row);
