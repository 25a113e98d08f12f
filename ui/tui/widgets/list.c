#include "ui/tui/widgets/list.h"

#include "model/format.h"
#include "tables/task.h"
#include "ui/tui/widgets/value_style.h"
#include "ui/views/rows.h"

#include <stdio.h>
#include <stdlib.h>

void list_free(List *list)
{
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
    query.limit = MIN(most, (size_t)(list->scroll.top + MAX(page, 1)));
    if (list->arrange != NULL) {
        list->arrange(list, &query, sample);
    } else {
        query_run(&query, sample, &list->selection);
    }
    list->scroll.has_cursor = true;
    scroll_fit(&list->scroll, (int)MIN(most, list->selection.matched), page);
}

static int lines_shown(const List *list)
{
    return MIN(list->scroll.page, list->scroll.count - list->scroll.top);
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
    scroll->is_marked = selected != NULL && list->selected_table == query->table &&
                        (query->keeps == NULL || query->keeps(selected, query->context));
    if (scroll->is_marked) {
        int index = 0;
        while (index < end - 1 && rows[index] != selected) {
            index++;
        }
        scroll->cursor = MAX(index, scroll->top);
        rows[scroll->cursor] = selected;
    }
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

static void draw_row(List *list, Area line, const Reading *row)
{
    for (size_t index = 0; index < list->layout.columns.count; index++) {
        const LayoutColumn *column = &list->layout.columns.items[index];
        const char *text = layout_cell_text(&list->layout, row, column->field);
        draw_cell(cell_of(list, line, column), column, style_of_value(row, column->field, text),
                  text);
    }
    draw_picture(list, line, row);
}

static void want_shown(const List *list, const Reading *const rows[], int count, Wants *wants)
{
    wants_add_table(wants, list->query.table);
    for (size_t index = 0; index < list->fields.count; index++) {
        wants_add_field(wants, list->fields.items[index].field);
    }
    const bool has_threads = list->query.table == &thread_table;
    for (int index = 0; is_task_table(list->query.table) && index < count; index++) {
        const Row *task = rows[index]->now;
        wants_watch(wants, (int32_t)row_signed(task, TASK_PID),
                    has_threads ? (int32_t)row_signed(task, TASK_TID) : 0);
    }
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
    follow_selection(list, sample);
    list->scroll.has_moved = false;

    const int count = lines_shown(list);
    const Reading *const *rows = count > 0 ? list->selection.rows.items + list->scroll.top : NULL;
    want_shown(list, rows, count, wants);
    layout_fit(&list->layout,
               &(LayoutRequest){list->fields.items, list->fields.count, rows, (size_t)count,
                                (size_t)MAX(0, area.width - picture_room(list)),
                                .prefers_known = sample_has_interval(sample)});
    draw_titles(list, titles);
    for (int index = 0; index < count; index++) {
        const Area line = take_line(&area);
        draw_row(list, line, rows[index]);
        if (list->scroll.is_marked && list->scroll.top + index == list->scroll.cursor) {
            area_restyle(line, list->is_waiting ? STYLE_ACCENT : STYLE_SELECTED);
        }
    }
    if (list->scroll.count == 0 && list->when_empty != NULL) {
        put_text(&area, STYLE_FAINT, list->when_empty);
    }
}
