#include "ui/views/columns.h"

ShownField *shown_find(const ShownFields *shown, const Field *field)
{
    for (size_t index = 0; index < shown->count; index++) {
        if (shown->items[index].field == field) {
            return &shown->items[index];
        }
    }
    return NULL;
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
