// A question on the last line, answered with a line of text.
#pragma once

#include "ui/tui/dashboard.h"

typedef struct Question {
    const char *label;
    const char *initial; // may be NULL
    // At Enter. On false the prompt stays, and shows the error.
    bool (*accept)(Dashboard *dashboard, const char *text, Error *error);
    // These may be NULL: after every edit, and at Escape.
    void (*change)(Dashboard *dashboard, const char *text);
    void (*cancel)(Dashboard *dashboard);
} Question;

// Copies the question and its texts.
void prompt_open(Dashboard *dashboard, const Question *question);
