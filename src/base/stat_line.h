// Single fields of a task's stat file: "PID (NAME) STATE PARENT ...". The name may hold anything.
#pragma once

#include "base/span.h"

// As proc(5) numbers them.
typedef enum StatLineField {
    STAT_LINE_STATE = 3,
    STAT_LINE_PARENT = 4,
    STAT_LINE_START_TICKS = 22,
    STAT_LINE_CODE_START = 26,
    STAT_LINE_CODE_END = 27,
    STAT_LINE_STACK_START = 28,
} StatLineField;

// Empty, 0 and false where the line lacks it.
Span stat_line_name(Span line);
char stat_line_state(Span line);
bool stat_line_number(Span line, StatLineField field, uint64_t *number);
