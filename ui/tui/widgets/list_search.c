#include "ui/tui/widgets/list_search.h"

#include "ui/options/filter_parse.h"
#include "ui/views/rows.h"

#include <stdlib.h>

void list_seek(List *list, const char *text, int step)
{
    free(list->search.text);
    list->search = (Search){*text != '\0' ? copy_string(text) : NULL, step};
}

// The row's name need not be a column, since a picture may draw it.
static bool shows_text(const List *list, const Reading *row, const char *sought)
{
    const Field *name = field_named(list->query.table, span_of("name"));
    for (size_t index = 0; index <= list->fields.count; index++) {
        const Field *field = index < list->fields.count ? list->fields.items[index].field : name;
        const char *text =
            field != NULL && field->unit == UNIT_TEXT ? reading_text(row, field) : NULL;
        if (text != NULL && strcasestr(text, sought) != NULL) {
            return true;
        }
    }
    return false;
}

// The cursor itself says too little: a selected row that has left the page is drawn at its edge.
static int selected_index(const List *list)
{
    const int index = list_index_of(list, list->selected);
    return list->scroll.is_marked && index >= 0 ? index : -1;
}

void list_run_search(List *list)
{
    Search *search = &list->search;
    const bool lists_tasks = is_task_table(list->query.table) && list->query.group_by == NULL;
    Filter *of_tasks = lists_tasks ? filter_for_text(search->text) : NULL;
    const int count = (int)list->selection.rows.count;
    const int selected = selected_index(list);
    const int first = selected >= 0 ? selected + search->step : 0;
    search->has_failed = true;
    for (int tried = 0; tried < count && search->has_failed; tried++) {
        const int index = (first + (search->step < 0 ? -tried : tried) + count) % count;
        const Reading *row = list->selection.rows.items[index];
        if (lists_tasks ? filter_keeps(of_tasks, row) : shows_text(list, row, search->text)) {
            scroll_reveal(&list->scroll, index);
            search->has_failed = false;
        }
    }
    filter_free(of_tasks);
    free(search->text);
    search->text = NULL;
}
