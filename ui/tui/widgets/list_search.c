// Finding the row of a list that holds a text.
#include "ui/tui/widgets/list_parts.h"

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
static int first_to_try(const List *list, const RowList *rows)
{
    for (size_t index = 0; list->scroll.is_marked && index < rows->count; index++) {
        if (key_equals(rows->items[index]->now->key, list->selected)) {
            return (int)index + list->search.step;
        }
    }
    return 0;
}

static const Reading *find_among(const List *list, const RowList *rows)
{
    const Search *search = &list->search;
    const bool lists_tasks = is_task_table(list->query.table) && list->query.group_by == NULL;
    Filter *of_tasks = lists_tasks ? filter_for_text(search->text) : NULL;
    const int count = (int)rows->count;
    const int first = first_to_try(list, rows);
    const Reading *found = NULL;
    for (int tried = 0; tried < count && found == NULL; tried++) {
        const Reading *row =
            rows->items[(first + (search->step < 0 ? -tried : tried) + count) % count];
        if (lists_tasks ? filter_keeps(of_tasks, row) : shows_text(list, row, search->text)) {
            found = row;
        }
    }
    filter_free(of_tasks);
    return found;
}

// Typing opens a fold only when no row in sight matches. Stepping visits every match in turn.
const Reading *list_run_search(List *list)
{
    Search *search = &list->search;
    RowList unfolded = {};
    for (const Branch *branch =
             list->selection.branches.count > 0 ? list->selection.branches.items[0] : NULL;
         branch != NULL; branch = branch_next(branch, true)) {
        ARRAY_PUSH(&unfolded, branch->row);
    }
    const bool has_folds = unfolded.count > list->selection.matched;
    const Reading *found =
        search->step == 0 || !has_folds ? find_among(list, &list->selection.rows) : NULL;
    if (found == NULL && has_folds) {
        found = find_among(list, &unfolded);
    }
    free(unfolded.items);
    free(search->text);
    *search = (Search){.has_failed = found == NULL};
    return found;
}
