// A list's columns, titles and rows on the canvas.
#include "base/safe_text.h"
#include "model/format.h"
#include "tables/probes/wait.h"
#include "tables/task.h"
#include "ui/tui/widgets/command.h"
#include "ui/tui/widgets/list_parts.h"
#include "ui/tui/widgets/marks.h"
#include "ui/tui/widgets/stack_text.h"
#include "ui/tui/widgets/tree.h"
#include "ui/tui/widgets/value_style.h"

#include <stdio.h>

enum { LEAST_EXITED_NAME_COLUMNS = 15, LEAST_COLUMNS_FOR_WORD = 26 };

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

ListPosition list_position(const List *list)
{
    const Scroll *scroll = &list->scroll;
    ListPosition position = {};
    if (scroll->count > scroll->page && scroll->page > 0) {
        snprintf(position.text, sizeof position.text, "%d-%d of %s", scroll->top + 1,
                 scroll->top + list_lines_shown(list),
                 format_quantity(UNIT_COUNT, scroll->count).text);
    }
    return position;
}

// At the right of the line.
static void draw_position(const List *list, Area line)
{
    take_left(&line, LAYOUT_GAP);
    put_right(&line, STYLE_FAINT, list_position(list).text);
}

static void draw_titles(const List *list, Area line)
{
    Area rest = line;
    Area sorted = {};
    for (size_t index = 0; index < list->layout.columns.count; index++) {
        const LayoutColumn *column = &list->layout.columns.items[index];
        const Area cell = cell_of(list, line, column);
        const int end = draw_cell(cell, column, STYLE_TITLES, column->field->title);
        rest = line;
        take_left(&rest, end - line.x);
        if (column->field == list->query.order.field) {
            put_symbol(&rest, STYLE_TITLES,
                       list->query.order.ascending ? symbols()->rising : symbols()->falling);
            sorted = cell;
            sorted.width = rest.x - cell.x;
        }
    }
    draw_picture(list, line, NULL);
    const size_t count = list->layout.columns.count;
    if (!list->is_under_rule && count > 0 &&
        list->layout.columns.items[count - 1].is_left_aligned) {
        draw_position(list, rest);
    }
    area_restyle(line, STYLE_TITLES);
    area_restyle(sorted, STYLE_SORTED_TITLE);
}

// What is left of the main text after scrolling sideways, which an ellipsis announces.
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

// Colour and a sign alone would not say which part it plays.
static void put_part(Area *cell, RowMark mark)
{
    if (mark.word != NULL && cell->width >= LEAST_COLUMNS_FOR_WORD) {
        put_right(cell, mark.style, mark.word);
        take_right(cell, 1);
    }
}

static size_t shared_with_page(const List *list, const Field *field, const char *stack)
{
    size_t most = 0;
    for (int line = 0; line < list_lines_shown(list); line++) {
        const Reading *other = list->selection.rows.items[list->scroll.top + line];
        const size_t shared = stack_shared_bytes(stack, reading_text(other, field));
        most = MAX(most, shared);
    }
    return most;
}

static void draw_main_text(const List *list, Area cell, const LayoutColumn *column,
                           const ListRow *row, const char *text, RowMark mark)
{
    const Field *field = column->field;
    const bool is_name = field == &task_name || field == &task_command;
    const bool has_tree_elsewhere = list->picture.columns > 0 && list->picture.after == NULL;
    put_branches(&cell, has_tree_elsewhere ? NULL : row->branch, row->deepest);
    put_part(&cell, is_name ? mark : (RowMark){});
    const Style style =
        mark.part >= PART_SUBJECT ? mark.style : style_of_value(row->reading, field, text);
    if (list->sideways > 0) {
        text = scrolled_text(list, &cell, text);
    } else if (field == &task_command && row_number(row->reading->now, TASK_EXITED) == 0) {
        put_command(&cell, row->reading, style == STYLE_PLAIN ? STYLE_STRONG : style);
        return;
    } else if (field == &wait_stack) {
        put_stack(&cell, text, shared_with_page(list, field, text));
        return;
    } else {
        text = shown_end(column, &cell, text);
    }
    const char *name = is_name && list->sideways <= 1 ? reading_text(row->reading, field) : NULL;
    if (name != NULL && field == &task_command && list->sideways == 0) {
        text = without_folder(text);
        name = without_folder(name);
    }
    if (!draw_exited(cell, style, text, name)) {
        put_text(&cell, style, text);
    }
}

static void draw_row(const List *list, Area line, const ListRow *row, size_t place_on_page)
{
    const LayoutColumn *main_column = layout_main_text(&list->layout, list->main_text);
    const RowMark mark = mark_of(row->reading);
    if (mark.part != PART_NONE) {
        Area margin = margin_of(line);
        put_symbol(&margin, mark.style, mark.sign);
    }
    for (size_t index = 0; index < list->layout.columns.count; index++) {
        const LayoutColumn *column = &list->layout.columns.items[index];
        const char *text = cell_text(&list->layout, place_on_page, column);
        const Area cell = cell_of(list, line, column);
        if (column == main_column) {
            draw_main_text(list, cell, column, row, text, mark);
        } else {
            const bool is_marked = index == 0 && mark.part != PART_NONE;
            draw_cell(cell, column,
                      is_marked ? mark.style : style_of_value(row->reading, column->field, text),
                      text);
        }
    }
    draw_picture(list, line, row);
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
    for (int index = list->scroll.top; index < end; index++) {
        const Area line = take_line(&area);
        const Branch *branch =
            selection->branches.count > 0 ? selection->branches.items[index] : NULL;
        draw_row(list, line, &(ListRow){selection->rows.items[index], branch, deepest},
                 (size_t)(index - list->scroll.top));
        if (list->scroll.is_marked && index == list->scroll.cursor) {
            area_restyle(line, list->is_waiting ? STYLE_ACCENT : STYLE_SELECTED);
        }
    }
    if (list->scroll.count == 0 && list->when_empty != NULL) {
        put_text(&area, STYLE_FAINT,
                 list->has_filtered_rows ? "Nothing passes the filter." : list->when_empty);
    }
}
