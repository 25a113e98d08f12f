#include "ui/tui/browse/task_columns.h"

#include "tables/task.h"
#include "ui/tui/overlays/chooser.h"
#include "ui/views/arranged.h"

#include <stdlib.h>

// A column that the user added is among the last to go when the screen is narrow.
static void add_chosen(ShownFields *shown, const Pane *pane, bool shows_command_line)
{
    const ColumnChoice *columns = &pane->columns;
    const bool of_threads = pane->tasks.query.table == &thread_table;
    const bool adds_command = shows_command_line && !column_choice_holds(columns, &task_command);
    ShownFields usual = {};
    screen_add_task_columns(&usual, pane->kind->screen, pane->tasks.query.table, false);
    if (of_threads && !column_choice_holds(columns, &task_tid)) {
        ARRAY_PUSH(shown, (ShownField){&task_tid, 1});
    }
    for (size_t index = 0; index < columns->count; index++) {
        const Field *field = columns->fields[index];
        const ShownField *known = shown_find(&usual, field);
        if (field != &task_name || of_threads || !adds_command) {
            ARRAY_PUSH(shown, known != NULL ? *known : (ShownField){field, 1});
        }
    }
    if (adds_command) {
        ARRAY_PUSH(shown, (ShownField){&task_command, 1});
    }
    free(usual.items);
}

// Scrolling sideways first gives the command line the room of all but the main columns.
static void make_room_for_command(ShownFields *shown)
{
    size_t kept = 0;
    for (size_t index = 0; index < shown->count; index++) {
        if (shown->items[index].priority <= 1 && shown->items[index].field != &task_command) {
            shown->items[kept++] = shown->items[index];
        }
    }
    shown->count = kept;
    ARRAY_PUSH(shown, (ShownField){&task_command});
}

// Beside the usual columns, a wide screen would stay half empty.
static bool has_room_for_command(const Pane *pane, int width)
{
    enum { WIDE_COLUMNS = 168 };
    return width >= WIDE_COLUMNS && pane->columns.count == 0 &&
           !query_is_arranged(&pane->tasks.query) && pane->kind->screen->lists_task == NULL;
}

void task_columns_fill(Pane *pane, const Options *options, int width)
{
    List *list = &pane->tasks;
    const bool is_scrolled = list->sideways > 0 && list->query.group_by == NULL;
    const bool shows_command_line = options->shows_command_line || is_scrolled;
    list->fields.count = 0;
    if (pane->columns.count > 0) {
        add_chosen(&list->fields, pane, shows_command_line);
    } else {
        screen_add_task_columns(&list->fields, pane->kind->screen, list->query.table,
                                shows_command_line);
    }
    if (!shows_command_line && has_room_for_command(pane, width)) {
        ARRAY_PUSH(&list->fields, (ShownField){&task_command, 2});
    }
    if (is_scrolled) {
        make_room_for_command(&list->fields);
    }
    arrange_columns(&list->fields, &list->query);
}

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

static void offer(const Dashboard *dashboard, const List *, ChoiceList *choices)
{
    const ColumnChoice columns = columns_in_force(dashboard->pane);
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

static bool edit(Dashboard *dashboard, const Choice *choice, KeyPress key)
{
    ColumnChoice columns = columns_in_force(dashboard->pane);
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
    dashboard->pane->columns = columns;
    return true;
}

void columns_ask(Dashboard *dashboard)
{
    static const ChooserKind kind = {
        "Columns", "Space show or hide  Left/Right reorder  Ctrl-R reset  Escape done", offer,
        .edit = edit};
    dashboard->pane->tasks.sideways = 0;
    chooser_open(dashboard, &kind);
}
