#include "ui/tui/pane/task_columns.h"

#include "tables/task.h"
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
        const bool gives_way = field == &task_name && adds_command;
        ARRAY_PUSH(shown, gives_way       ? (ShownField){&task_command, 1}
                          : known != NULL ? *known
                                          : (ShownField){field, 1});
    }
    if (adds_command && shown_find(shown, &task_command) == NULL) {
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

// The closing name or command line moves beside the ids. The command line's cell holds the name
// too, where that differs.
static void lead_with_command(List *list, bool has_chosen_columns)
{
    ShownFields *shown = &list->fields;
    const Field *text = shown_find(shown, &task_command) != NULL ? &task_command : &task_name;
    const ShownField *found = list->query.group_by == NULL ? shown_find(shown, text) : NULL;
    list->main_text = found != NULL ? text : NULL;
    if (found == NULL || (has_chosen_columns && found != &shown->items[shown->count - 1])) {
        return;
    }
    if (!has_chosen_columns) {
        shown_remove(shown, &task_name);
    }
    shown_remove(shown, text);
    size_t place = shown->count;
    while (place > 0 && shown->items[place - 1].field != &task_pid &&
           shown->items[place - 1].field != &task_tid) {
        place--;
    }
    ARRAY_PUSH(shown, (ShownField){});
    memmove(&shown->items[place + 1], &shown->items[place],
            (shown->count - 1 - place) * sizeof *shown->items);
    shown->items[place] = (ShownField){text, 1};
}

// It takes reading, so it is there only where it will be seen.
static bool has_room_for_waits(const Pane *pane, const Scene *scene, int width)
{
    enum { LEAST_COLUMNS = 138 };
    const Screen *screen = pane->kind->screen;
    return width >= LEAST_COLUMNS && pane->columns.count == 0 && scene->is_this_machine &&
           (screen == &overview_screen || screen == &threads_screen) &&
           pane->tasks.query.group_by == NULL;
}

void task_columns_fill(Pane *pane, const Scene *scene, int width)
{
    const Options *options = scene->options;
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
    if (has_room_for_waits(pane, scene, width)) {
        shown_insist(&list->fields, &task_waits_for);
    }
    if (is_scrolled) {
        make_room_for_command(&list->fields);
    }
    arrange_columns(&list->fields, &list->query);
    if (pane->columns.count == 0 || list->query.group_by != NULL) {
        fit_container_columns(&list->fields, &list->query, scene->sample);
    }
    lead_with_command(list, pane->columns.count > 0);
}
