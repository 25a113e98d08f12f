// A list's columns, titles and rows on the canvas.
#include "base/safe_text.h"
#include "model/format.h"
#include "tables/task.h"
#include "ui/tui/widgets/list_parts.h"
#include "ui/tui/widgets/tree.h"
#include "ui/tui/widgets/value_style.h"
#include "ui/views/rows.h"

#include <stdio.h>

enum {
    SIDEWAYS_STEP_COLUMNS = 16,
    LEAST_EXITED_NAME_COLUMNS = 15,
};

static uint32_t deepest_shown(const List *list)
{
    uint32_t deepest = 0;
    for (int line = 0; list->selection.branches.count > 0 && line < list_lines_shown(list);
         line++) {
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
                 scroll->top + list_lines_shown(list),
                 format_quantity(UNIT_COUNT, scroll->count).text);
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
    list->area = area;
    const Area titles = take_line(&area);
    list_find_rows(list, sample, area.height);

    const int count = list_lines_shown(list);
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
