// Which rows a list shows, and which of them is selected.
#include "ui/tui/widgets/list_parts.h"

#include <stdlib.h>

void list_free(List *list)
{
    free(list->search.text);
    folds_free(&list->folds);
    free(list->fields.items);
    selection_free(&list->selection);
    layout_free(&list->layout);
}

const Reading *list_selected(const List *list, const Sample *sample)
{
    const bool has_key = list->scroll.is_marked && list->selected_table != NULL;
    return has_key ? sample_find(sample, list->selected_table, list->selected) : NULL;
}

void list_select_key(List *list, const TableType *table, Key key)
{
    list->selected = key;
    list->selected_table = table;
    list->scroll.is_marked = true;
}

void list_select(List *list, const Reading *row)
{
    list_select_key(list, row->now->type, row->now->key);
}

// A row on the page may be a sum, which has the columns of a process whatever it stands for.
static void select_shown(List *list, const Reading *row)
{
    list_select_key(list, list->query.table, row->now->key);
}

void list_unselect(List *list)
{
    list->scroll.is_marked = false;
    list->scroll.top = list->scroll.cursor = 0;
}

void list_ensure_selection(List *list)
{
    Scroll *scroll = &list->scroll;
    if (!scroll->is_marked && (size_t)scroll->top < list->selection.rows.count) {
        scroll->cursor = scroll->top;
        select_shown(list, list->selection.rows.items[scroll->top]);
    }
}

const Reading *list_cursor_row(const List *list)
{
    const size_t cursor = (size_t)list->scroll.cursor;
    const RowList *rows = &list->selection.rows;
    return list->scroll.is_marked && cursor < rows->count ? rows->items[cursor] : NULL;
}

// The place of a row among those last drawn or passed over, or -1.
static int index_of(const List *list, Key key)
{
    for (size_t index = 0; index < list->selection.rows.count; index++) {
        if (key_equals(list->selection.rows.items[index]->now->key, key)) {
            return (int)index;
        }
    }
    return -1;
}

void list_fold(List *list, bool or_parent)
{
    const Branch *branch = list->selection.branches.items[list->scroll.cursor];
    if (branch->first_child == NULL) {
        branch = or_parent ? branch->parent : NULL;
    }
    if (branch != NULL) {
        folds_toggle(&list->folds, branch->row->now->key);
        list_select(list, branch->row);
    }
}

void list_sort(List *list, Order order)
{
    list->chosen_order = order;
    list->scroll.top = list->scroll.cursor = 0;
}

void list_sort_by_neighbour(List *list, int step)
{
    const int count = (int)list->layout.columns.count;
    int sorted = step > 0 ? -1 : 0;
    for (int index = 0; index < count; index++) {
        sorted =
            list->layout.columns.items[index].field == list->query.order.field ? index : sorted;
    }
    if (count > 0) {
        const Field *field = list->layout.columns.items[(sorted + step + count) % count].field;
        list_sort(list, natural_order(field));
    }
}

int list_lines_needed(const List *list, const Sample *sample, int max_lines)
{
    const Readings *rows = sample_table(sample, list->query.table);
    int count = 0;
    for (size_t index = 0; index < rows->count && count < max_lines; index++) {
        count += query_admits(&list->query, &rows->items[index]);
    }
    return MIN(1 + MAX(count, 1), max_lines);
}

int list_lines_shown(const List *list)
{
    return MIN(list->scroll.page, list->scroll.count - list->scroll.top);
}

static void run_query(List *list, const Sample *sample, int page)
{
    Query query = list->query;
    const size_t most = query.limit > 0 ? query.limit : SIZE_MAX;
    if (!query_is_arranged(&query) && list->search.text == NULL) {
        query.limit = MIN(most, (size_t)(list->scroll.top + MAX(page, 1)));
    }
    query.tree.folds = &list->folds;
    if (!query_is_arranged(&query) || !list->has_only_scrolled) {
        query_run(&query, sample, &list->selection);
    }
    list->scroll.has_cursor = true;
    scroll_fit(&list->scroll, (int)MIN(most, list->selection.matched), page);
}

static void search_rows(List *list, const Sample *sample, int page)
{
    const Reading *found = list_run_search(list);
    if (found == NULL) {
        return;
    }
    const Key key = found->now->key;
    if (index_of(list, key) < 0) {
        folds_reveal(&list->folds, &list->selection, key);
        run_query(list, sample, page);
    }
    const int index = index_of(list, key);
    list->search.has_failed = index < 0 || index >= list->scroll.count; // beyond --top
    if (!list->search.has_failed) {
        scroll_reveal(&list->scroll, index);
    }
}

// A row out of its place would belie a tree, so here the page follows the selection.
static void follow_arranged(List *list)
{
    Scroll *scroll = &list->scroll;
    if (scroll->has_moved && list_cursor_row(list) != NULL) {
        select_shown(list, list_cursor_row(list));
        return;
    }
    const bool is_here = scroll->is_marked && list->selected_table == list->query.table;
    const int index = is_here ? index_of(list, list->selected) : -1;
    scroll->is_marked = index >= 0;
    if (scroll->is_marked) {
        scroll_reveal(scroll, index);
    }
}

// The page stands still while rows move. A selected row that has left it is shown at its edge.
static void follow_selection(List *list, const Sample *sample)
{
    Scroll *scroll = &list->scroll;
    const Reading **rows = list->selection.rows.items;
    const int end = scroll->top + list_lines_shown(list);
    if (end <= scroll->top) {
        scroll->is_marked &= !scroll->has_moved;
        return;
    }
    scroll->cursor = MAX(scroll->top, MIN(scroll->cursor, end - 1));
    if (scroll->has_moved && scroll->is_marked) {
        select_shown(list, rows[scroll->cursor]);
    }
    const Reading *selected = list_selected(list, sample);
    const Query *query = &list->query;
    scroll->is_marked =
        selected != NULL && list->selected_table == query->table && query_admits(query, selected);
    if (scroll->is_marked) {
        const int index = index_of(list, list->selected);
        scroll->cursor = index < 0 ? end - 1 : MAX(scroll->top, MIN(index, end - 1));
        if (scroll->cursor != index) {
            rows[scroll->cursor] = selected;
        }
    }
}

void list_find_rows(List *list, const Sample *sample, int page)
{
    if (list->chosen_order.field != NULL) {
        list->query.order = list->chosen_order;
        shown_insist(&list->fields, list->chosen_order.field);
    }
    run_query(list, sample, page);
    if (list->search.text != NULL) {
        search_rows(list, sample, page);
    }
    if (query_is_arranged(&list->query)) {
        follow_arranged(list);
    } else {
        follow_selection(list, sample);
    }
    list->scroll.has_moved = false;
}
