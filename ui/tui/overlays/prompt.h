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
    // So may these: a key that is not for editing, where true means taken; a quiet remark after
    // the answer, or NULL; and the byte of the answer that the last error is about.
    bool (*take_key)(Dashboard *dashboard, KeyPress key);
    const char *(*remark)(const Dashboard *dashboard, const char *text);
    size_t (*fault_offset)(const Dashboard *dashboard);
} Question;

// Copies the question and its texts.
void prompt_open(Dashboard *dashboard, const Question *question);
