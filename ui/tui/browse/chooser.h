// A list to choose from, which typing narrows, with the help of the choice at the cursor.
#pragma once

#include "ui/tui/browse/browse.h"

typedef struct Choice {
    char *label;
    char *name; // the longer one
    char *help;
    bool is_marked; // it is in force
    const Field *field;
    double number;
} Choice;

typedef ARRAY_OF(Choice) ChoiceList;

// Copies the texts, and returns the new choice.
Choice *choices_add(ChoiceList *choices, const char *label, const char *name, const char *help);
// Unless it is there already.
void choices_add_field(ChoiceList *choices, const Field *field, bool is_marked);

// `list` is the one that had the keys when the chooser was opened, and may be NULL.
typedef struct ChooserKind {
    const char *title;
    const char *hint;
    void (*offer)(const Input *input, const List *list, ChoiceList *choices);
    // At Enter, which then closes the chooser.
    void (*choose)(Browse *browse, Pane *pane, List *list, const Choice *choice);
    // In place of `choose`, for a chooser that stays open below a preview of the tasks. True if it
    // took the key, and the choices are then offered anew.
    bool (*edit)(Pane *pane, const Choice *choice, KeyPress key);
} ChooserKind;

void chooser_open(Browse *browse, const Input *input, const ChooserKind *kind);
