// A question on the last line, answered with a line of text.
#pragma once

#include "ui/tui/view/stack.h"

typedef struct Question {
    const char *label;
    const char *initial; // may be NULL
    // At Enter. On false the prompt stays, and shows the error.
    bool (*accept)(void *state, const Input *input, const char *text, Error *error);
    // These may be NULL: after every edit, and at Escape.
    void (*change)(void *state, const Input *input, const char *text);
    void (*cancel)(void *state, const Input *input);
    // So may these: a key that is not for editing, where true means taken; a quiet remark after
    // the answer, or NULL; and the byte of the answer that the last error is about.
    bool (*take_key)(void *state, const Input *input);
    const char *(*remark)(const void *state, const List *list, const char *text);
    size_t (*fault_offset)(const void *state);
} Question;

// Copies the question and its texts. Its functions get `state`, and the list that has the keys.
void prompt_open(void *state, const Input *input, const Question *question);
