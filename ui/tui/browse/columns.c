// Choosing the columns of a screen's tasks.
#include "tables/task.h"
#include "ui/tui/browse/chooser.h"

#include <stdlib.h>

static ColumnChoice columns_in_force(const Pane *pane)
{
    if (pane->columns.count > 0) {
        return pane->columns;
    }
    ShownFields usual = {};
    screen_add_task_columns(&usual, pane->kind->screen, &process_table, false);
    ColumnChoice columns = {.count = usual.count};
    for (size_t index = 0; index < usual.count; index++) {
        columns.fields[index] = usual.items[index].field;
    }
    free(usual.items);
    return columns;
}

static void offer(const Input *input, const List *, ChoiceList *choices)
{
    const ColumnChoice columns = columns_in_force(shown_pane(input));
    for (size_t index = 0; index < columns.count; index++) {
        choices_add_field(choices, columns.fields[index], true);
    }
    for (size_t index = 0; index < task_table.field_count; index++) {
        choices_add_field(choices, task_table.fields[index], false);
    }
}

static void swap_with_next(ColumnChoice *columns, size_t place)
{
    if (place < columns->count && place + 1 < columns->count) {
        const Field *field = columns->fields[place];
        columns->fields[place] = columns->fields[place + 1];
        columns->fields[place + 1] = field;
    }
}

// The last column cannot be taken away. A new one stands before the closing text.
static void toggle(ColumnChoice *columns, const Field *field)
{
    const size_t place = column_choice_place(columns, field);
    if (place < columns->count && columns->count > 1) {
        for (size_t index = place; index + 1 < columns->count; index++) {
            swap_with_next(columns, index);
        }
        columns->count--;
    } else if (place == columns->count && place < MAX_CHOSEN_COLUMNS) {
        columns->fields[columns->count++] = field;
        if (place > 0 && columns->fields[place - 1]->unit == UNIT_TEXT && field != &task_command) {
            swap_with_next(columns, place - 1);
        }
    }
}

static bool edit(Pane *pane, const Choice *choice, KeyPress key)
{
    ColumnChoice columns = columns_in_force(pane);
    const size_t place = column_choice_place(&columns, choice->field);
    if (key_is(key, "Space") || key_is(key, "Enter")) {
        toggle(&columns, choice->field);
    } else if (key_is(key, "Left") || key_is(key, "F7")) {
        swap_with_next(&columns, place - 1);
    } else if (key_is(key, "Right") || key_is(key, "F8")) {
        swap_with_next(&columns, place);
    } else if (key_is(key, "Ctrl-R")) {
        columns.count = 0;
    } else {
        return false;
    }
    pane->columns = columns;
    return true;
}

void columns_ask(Browse *browse, const Input *input)
{
    static const ChooserKind kind = {
        "Columns", "Space show or hide  Left/Right reorder  Ctrl-R reset  Escape done", offer,
        .edit = edit};
    shown_pane(input)->tasks.sideways = 0;
    chooser_open(browse, input, &kind);
}
