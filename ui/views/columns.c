#include "ui/views/columns.h"

#include "tables/catalog.h"
#include "tables/probes/stacks.h"
#include "tables/probes/wait.h"
#include "tables/task.h"

#include <stdlib.h>

ShownField *shown_find(const ShownFields *shown, const Field *field)
{
    for (size_t index = 0; index < shown->count; index++) {
        if (shown->items[index].field == field) {
            return &shown->items[index];
        }
    }
    return NULL;
}

void shown_add(ShownFields *shown, const ShownField fields[], size_t count)
{
    for (size_t index = 0; index < count; index++) {
        ARRAY_PUSH(shown, fields[index]);
    }
}

void shown_add_usual(ShownFields *shown, const TableType *table)
{
    for (size_t index = 0; index < table->field_count; index++) {
        const Field *field = table->fields[index];
        if (field->priority > 0) {
            ARRAY_PUSH(shown, (ShownField){field, field->priority});
        }
    }
}

void shown_remove(ShownFields *shown, const Field *field)
{
    ShownField *found = shown_find(shown, field);
    if (found != NULL) {
        const ShownField *end = shown->items + --shown->count;
        memmove(found, found + 1, (size_t)(end - found) * sizeof *found);
    }
}

// Row by row, so that a long table is fetched from memory once.
void shown_remove_unknown(ShownFields *shown, const Sample *sample)
{
    if (shown->count == 0) {
        return;
    }
    ShownFields unknown = {};
    shown_add(&unknown, shown->items, shown->count);
    const Readings *rows = sample_table(sample, shown->items[0].field->table);
    for (size_t index = 0; unknown.count > 0 && index < rows->count; index++) {
        const Reading *row = whole_reading_in_walk(rows, index);
        for (size_t place = unknown.count; place-- > 0;) {
            if (reading_knows(row, unknown.items[place].field)) {
                unknown.items[place] = unknown.items[--unknown.count];
            }
        }
    }
    for (size_t place = 0; place < unknown.count; place++) {
        shown_remove(shown, unknown.items[place].field);
    }
    free(unknown.items);
}

void shown_remove_unknown_lines(ShownFields *shown, const Sample *sample)
{
    const Field *const lines[] = {&function_line, &wait_place};
    for (size_t index = 0; index < LENGTH_OF(lines); index++) {
        if (shown_find(shown, lines[index]) != NULL && !machine_has(sample, lines[index])) {
            shown_remove(shown, lines[index]);
        }
    }
}

void shown_insist(ShownFields *shown, const Field *field)
{
    ShownField *found = shown_find(shown, field);
    if (found != NULL) {
        found->priority = 0;
    } else if (field != NULL) {
        ARRAY_PUSH(shown, (ShownField){field});
        ShownField *last = &shown->items[shown->count - 1];
        if (shown->count > 1 && last[-1].field->unit == UNIT_TEXT) {
            *last = last[-1];
            last[-1] = (ShownField){field};
        }
    }
}

bool machine_has(const Sample *sample, const Field *field)
{
    const Readings *rows = sample_table(sample, field->table);
    for (size_t index = 0; index < rows->count; index++) {
        if (reading_knows(&rows->items[index], field)) {
            return true;
        }
    }
    return false;
}

bool field_is_delay(const Field *field)
{
    return strcmp(field_source(field), TASK_DELAY_SOURCE) == 0;
}

size_t column_choice_place(const ColumnChoice *columns, const Field *field)
{
    size_t place = 0;
    while (place < columns->count && columns->fields[place] != field) {
        place++;
    }
    return place;
}

bool column_choice_holds(const ColumnChoice *columns, const Field *field)
{
    return column_choice_place(columns, field) < columns->count;
}
