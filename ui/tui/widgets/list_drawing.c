// A list's columns, titles and rows on the canvas.
#include "base/safe_text.h"
#include "model/format.h"
#include "tables/task.h"
#include "ui/tui/widgets/list_parts.h"
#include "ui/tui/widgets/tree.h"
#include "ui/tui/widgets/value_style.h"

#include <stdio.h>

enum { LEAST_EXITED_NAME_COLUMNS = 15 };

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

// A column's part of a line. Empty where a number would be cut.
static Area cell_of(const List *list, Area line, const LayoutColumn *column)
{
    const int start = (int)column->start;
    const bool is_shifted = list->picture.columns > 0 && start >= picture_start(list);
    take_left(&line, start + (is_shifted ? list_picture_room(list) : 0));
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

static void draw_picture(const List *list, Area line, const ListRow *row)
{
    if (list->picture.columns > 0) {
        take_left(&line, picture_start(list));
        list->picture.draw(list->picture.context, take_left(&line, list->picture.columns), row);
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

// The same for a text that keeps its end. Scrolling sideways shows it from its start.
static const char *shown_end(const LayoutColumn *column, Area *cell, const char *text)
{
    const char *end = layout_shown_end(column, text);
    put_repeated(cell, STYLE_FAINT, symbols()->ellipsis, end != text);
    return end;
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

// `cells` is the first of the row's texts. Returns the next row's.
static const char *draw_row(const List *list, Area line, const ListRow *row, const char *cells)
{
    for (size_t index = 0; index < list->layout.columns.count; index++) {
        const LayoutColumn *column = &list->layout.columns.items[index];
        const char *text = cells;
        cells += strlen(cells) + 1;
        const Style style = style_of_value(row->reading, column->field, text);
        Area cell = cell_of(list, line, column);
        if (index + 1 == list->layout.columns.count && column->field->unit == UNIT_TEXT) {
            put_branches(&cell, list->picture.columns == 0 ? row->branch : NULL, row->deepest);
            text = list->sideways > 0 ? scrolled_text(list, &cell, text)
                                      : shown_end(column, &cell, text);
        }
        const bool is_name = column->field == &task_name || column->field == &task_command;
        if (!is_name || list->sideways > 1 ||
            !draw_exited(cell, style, text, reading_text(row->reading, column->field))) {
            draw_cell(cell, column, style, text);
        }
    }
    draw_picture(list, line, row);
    return cells;
}

void list_draw(const List *list)
{
    Area area = list->area;
    if (area_is_empty(area)) {
        return;
    }
    draw_titles(list, take_line(&area));
    const Selection *selection = &list->selection;
    const uint32_t deepest = deepest_shown(list);
    const int end = list->scroll.top + list_lines_shown(list);
    const char *cells = list->cells.bytes;
    for (int index = list->scroll.top; index < end; index++) {
        const Area line = take_line(&area);
        const Branch *branch =
            selection->branches.count > 0 ? selection->branches.items[index] : NULL;
        cells =
            draw_row(list, line, &(ListRow){selection->rows.items[index], branch, deepest}, cells);
        if (list->scroll.is_marked && index == list->scroll.cursor) {
            area_restyle(line, list->is_waiting ? STYLE_ACCENT : STYLE_SELECTED);
        }
    }
    if (list->scroll.count == 0 && list->when_empty != NULL) {
        put_text(&area, STYLE_FAINT,
                 list->has_filtered_rows ? "Nothing passes the filter." : list->when_empty);
    }
}
