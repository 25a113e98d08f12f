#include "ui/tui/widgets/list.h"

#include "base/safe_text.h"
#include "model/format.h"
#include "tables/task.h"
#include "ui/tui/widgets/list_search.h"
#include "ui/tui/widgets/tree.h"
#include "ui/tui/widgets/value_style.h"
#include "ui/views/rows.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SIDEWAYS_STEP_COLUMNS = 16,
    LEAST_EXITED_NAME_COLUMNS = 15,
};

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

void list_select(List *list, const Reading *row)
{
    list->selected = row->now->key;
    list->selected_table = row->now->type;
    list->scroll.is_marked = true;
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
        list_select(list, list->selection.rows.items[scroll->top]);
    }
}

const Reading *list_cursor_row(const List *list)
{
    const size_t cursor = (size_t)list->scroll.cursor;
    const RowList *rows = &list->selection.rows;
    return list->scroll.is_marked && cursor < rows->count ? rows->items[cursor] : NULL;
}

int list_index_of(const List *list, Key key)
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

static void find_rows(List *list, const Sample *sample, int page)
{
    Query query = list->query;
    const size_t most = query.limit > 0 ? query.limit : SIZE_MAX;
    if (!query_is_arranged(&query) && list->search.text == NULL) {
        query.limit = MIN(most, (size_t)(list->scroll.top + MAX(page, 1)));
    }
    query.tree.folds = &list->folds;
    query_run(&query, sample, &list->selection);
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
    if (list_index_of(list, key) < 0) {
        folds_reveal(&list->folds, &list->selection, key);
        find_rows(list, sample, page);
    }
    const int index = list_index_of(list, key);
    list->search.has_failed = index < 0 || index >= list->scroll.count; // beyond --top
    if (!list->search.has_failed) {
        scroll_reveal(&list->scroll, index);
    }
}

static int lines_shown(const List *list)
{
    return MIN(list->scroll.page, list->scroll.count - list->scroll.top);
}

// A row out of its place would belie a tree, so here the page follows the selection.
static void follow_arranged(List *list)
{
    Scroll *scroll = &list->scroll;
    if (scroll->has_moved && list_cursor_row(list) != NULL) {
        list->selected = list_cursor_row(list)->now->key;
        list->selected_table = list->query.table;
        return;
    }
    const bool is_here = scroll->is_marked && list->selected_table == list->query.table;
    const int index = is_here ? list_index_of(list, list->selected) : -1;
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
    const int end = scroll->top + lines_shown(list);
    if (end <= scroll->top) {
        scroll->is_marked &= !scroll->has_moved;
        return;
    }
    scroll->cursor = MAX(scroll->top, MIN(scroll->cursor, end - 1));
    if (scroll->has_moved && scroll->is_marked) {
        list_select(list, rows[scroll->cursor]);
    }
    const Reading *selected = list_selected(list, sample);
    const Query *query = &list->query;
    scroll->is_marked =
        selected != NULL && list->selected_table == query->table && query_admits(query, selected);
    if (scroll->is_marked) {
        int index = 0;
        while (index < end - 1 && rows[index] != selected) {
            index++;
        }
        scroll->cursor = MAX(index, scroll->top);
        rows[scroll->cursor] = selected;
    }
}

static uint32_t deepest_shown(const List *list)
{
    uint32_t deepest = 0;
    for (int line = 0; list->selection.branches.count > 0 && line < lines_shown(list); line++) {
        deepest = MAX(deepest, list->selection.branches.items[list->scroll.top + line]->depth);
    }
    return deepest;
}

// Where the picture begins.
static int picture_start(const List *list)
{
    for (size_t index = 0; index < list->layout.columns.count; index++) {
        const LayoutColumn *column = &list->layout.columns.items[index];
        if (column->field == list->picture.after) {
            return (int)(column->start + column->width) + LAYOUT_GAP;
        }
    }
    return 0;
}

static int picture_room(const List *list)
{
    return list->picture.columns > 0 ? list->picture.columns + LAYOUT_GAP : 0;
}

// A column's part of a line. Empty where a number would be cut.
static Area cell_of(const List *list, Area line, const LayoutColumn *column)
{
    const int start = (int)column->start;
    const bool is_shifted = list->picture.columns > 0 && start >= picture_start(list);
    take_left(&line, start + (is_shifted ? picture_room(list) : 0));
    const bool is_cut = line.width < (int)column->width && !column->is_left_aligned;
    return take_left(&line, is_cut ? 0 : (int)column->width);
}

const Field *list_field_at(const List *list, int x)
{
    for (size_t index = 0; index < list->layout.columns.count; index++) {
        const LayoutColumn *column = &list->layout.columns.items[index];
        const Area cell = cell_of(list, list->area, column);
        if (x >= cell.x - 1 && x <= cell.x + cell.width) {
            return column->field;
        }
    }
    return NULL;
}

static void draw_picture(const List *list, Area line, const Reading *row)
{
    if (list->picture.columns > 0) {
        take_left(&line, picture_start(list));
        list->picture.draw(list, take_left(&line, list->picture.columns), row);
    }
}

// Returns the x at which the text ends.
static int draw_cell(Area cell, const LayoutColumn *column, Style style, const char *text)
{
    const int right_edge = cell.x + cell.width;
    if (column->is_left_aligned) {
        put_text(&cell, style, text);
        return cell.x;
    }
    put_right(&cell, style, text);
    return right_edge;
}

void list_draw_position(const List *list, Area line)
{
    const Scroll *scroll = &list->scroll;
    if (scroll->count > scroll->page && scroll->page > 0) {
        char text[64];
        snprintf(text, sizeof text, "  %d-%d of %s", scroll->top + 1,
                 scroll->top + lines_shown(list), format_quantity(UNIT_COUNT, scroll->count).text);
        put_right(&line, STYLE_FAINT, text);
    }
}

static void draw_titles(const List *list, Area line)
{
    Area rest = line;
    for (size_t index = 0; index < list->layout.columns.count; index++) {
        const LayoutColumn *column = &list->layout.columns.items[index];
        const bool is_sorted = column->field == list->query.order.field;
        const int end = draw_cell(cell_of(list, line, column), column,
                                  is_sorted ? STYLE_ACCENT : STYLE_HEADING, column->field->title);
        rest = line;
        take_left(&rest, end - line.x);
        if (is_sorted) {
            put_symbol(&rest, STYLE_ACCENT,
                       list->query.order.ascending ? symbols()->rising : symbols()->falling);
        }
    }
    draw_picture(list, line, NULL);
    const size_t count = list->layout.columns.count;
    if (count > 0 && list->layout.columns.items[count - 1].is_left_aligned) {
        list_draw_position(list, rest);
    }
}

// What is left of the closing text after scrolling sideways, which an ellipsis announces.
static const char *scrolled_text(const List *list, Area *cell, const char *text)
{
    Span rest = span_of(text);
    int left = (list->sideways - 1) * SIDEWAYS_STEP_COLUMNS;
    if (left > 0) {
        put_symbol(cell, STYLE_FAINT, symbols()->ellipsis);
    }
    for (Glyph glyph; left > 0 && safe_text_take(&rest, &glyph);) {
        left -= glyph.columns;
    }
    return rest.bytes;
}

// Scrolling ends where the longest text on the page does.
static void limit_sideways(List *list)
{
    const size_t count = list->layout.columns.count;
    const LayoutColumn *last = count > 0 ? &list->layout.columns.items[count - 1] : NULL;
    if (last == NULL || last->field->unit != UNIT_TEXT) {
        list->sideways = 0;
        return;
    }
    const int branches = list->query.tree.parent_of != NULL ? (int)last->width * 2 / 3 : 0;
    const int hidden = MAX(0, (int)last->widest + branches + 1 - (int)last->width);
    list->sideways = MIN(list->sideways, 1 + howmany(hidden, SIDEWAYS_STEP_COLUMNS));
}

// "cc1 x12 exited", or "cc1 x12" where that would leave too little of the name: the state says
// the same. Returns false, with nothing drawn, unless the text is such and has to be shortened.
static bool draw_exited(Area cell, Style style, const char *text, const char *name)
{
    if (name == NULL || strlen(text) <= strlen(name) || text_columns(text) <= cell.width) {
        return false;
    }
    const char *tail = text + strlen(name);
    const bool has_room = cell.width - (int)strlen(tail) >= LEAST_EXITED_NAME_COLUMNS;
    const int tail_columns = (int)(has_room ? strlen(tail) : (size_t)(strrchr(tail, ' ') - tail));
    Area head = take_left(&cell, MIN(text_columns(name), MAX(0, cell.width - tail_columns)));
    put_text(&head, style, name);
    put_format(&cell, style, "%.*s", tail_columns, tail);
    return true;
}

static void draw_row(List *list, Area line, const Reading *row)
{
    for (size_t index = 0; index < list->layout.columns.count; index++) {
        const LayoutColumn *column = &list->layout.columns.items[index];
        const char *text = layout_cell_text(&list->layout, row, column->field);
        const Style style = style_of_value(row, column->field, text);
        Area cell = cell_of(list, line, column);
        if (index + 1 == list->layout.columns.count && column->field->unit == UNIT_TEXT) {
            put_branches(&cell, list->picture.columns == 0 ? list->branch : NULL, list->deepest);
            text = scrolled_text(list, &cell, text);
        }
        const bool is_name = column->field == &task_name || column->field == &task_command;
        if (!is_name || list->sideways > 1 ||
            !draw_exited(cell, style, text, reading_text(row, column->field))) {
            draw_cell(cell, column, style, text);
        }
    }
    draw_picture(list, line, row);
}

static void want_shown(const List *list, const Reading *const rows[], int count, Wants *wants)
{
    wants_add_table(wants, list->query.table);
    for (size_t index = 0; index < list->fields.count; index++) {
        wants_add_field(wants, list->fields.items[index].field);
    }
    filter_want(list->query.filter, wants);
    const bool has_tasks = is_task_table(list->query.table) && list->query.group_by == NULL;
    const bool has_threads = list->query.table == &thread_table;
    for (int index = 0; has_tasks && index < count; index++) {
        const Row *task = rows[index]->now;
        wants_watch(wants, (int32_t)row_signed(task, TASK_PID),
                    has_threads ? (int32_t)row_signed(task, TASK_TID) : 0);
    }
}

static bool has_long_text(const List *list)
{
    return is_task_table(list->query.table) &&
           (query_is_arranged(&list->query) || shown_find(&list->fields, &task_command) != NULL);
}

void list_draw(List *list, Area area, const Sample *sample, Wants *wants)
{
    if (list->chosen_order.field != NULL) {
        list->query.order = list->chosen_order;
        shown_insist(&list->fields, list->chosen_order.field);
    }
    list->area = area;
    const Area titles = take_line(&area);
    find_rows(list, sample, area.height);
    if (list->search.text != NULL) {
        search_rows(list, sample, area.height);
    }
    if (query_is_arranged(&list->query)) {
        follow_arranged(list);
    } else {
        follow_selection(list, sample);
    }
    list->scroll.has_moved = false;

    const int count = lines_shown(list);
    const Reading *const *rows = count > 0 ? list->selection.rows.items + list->scroll.top : NULL;
    want_shown(list, rows, count, wants);
    layout_fit(&list->layout,
               &(LayoutRequest){list->fields.items, list->fields.count, rows, (size_t)count,
                                (size_t)MAX(0, area.width - picture_room(list)),
                                .prefers_known = sample_has_interval(sample),
                                .has_long_text = has_long_text(list)});
    limit_sideways(list);
    list->deepest = deepest_shown(list);
    draw_titles(list, titles);
    for (int index = 0; index < count; index++) {
        const Area line = take_line(&area);
        const bool is_tree = list->selection.branches.count > 0;
        list->branch = is_tree ? list->selection.branches.items[list->scroll.top + index] : NULL;
        draw_row(list, line, rows[index]);
        if (list->scroll.is_marked && list->scroll.top + index == list->scroll.cursor) {
            area_restyle(line, list->is_waiting ? STYLE_ACCENT : STYLE_SELECTED);
        }
    }
    if (list->scroll.count == 0 && list->when_empty != NULL) {
        const bool is_filtered =
            list->query.filter != NULL && sample_table(sample, list->query.table)->count > 0;
        put_text(&area, STYLE_FAINT, is_filtered ? "Nothing passes the filter." : list->when_empty);
    }
}
