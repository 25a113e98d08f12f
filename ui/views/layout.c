#include "ui/views/layout.h"

#include "base/safe_text.h"
#include "model/format.h"
#include "tables/catalog.h"
#include "tables/finding.h"
#include "tables/flow.h"
#include "tables/io.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    // Text gets this much before columns are dropped for it: an interface's name fits.
    NAME_COLUMNS = 15,
    // Other text grows past NAME_COLUMNS only with what the closing text leaves beyond this.
    CLOSING_COLUMNS = 40,
    SHORTEST_TEXT_COLUMNS = 4,
    LESSER_PRIORITY = 3
};

static bool is_told_of_child(const Reading *child, const Field *field)
{
    if (field == &culprit_container || field == &culprit_pod) {
        return reading_knows(child, field);
    }
    return field->unit != UNIT_ROWS && field != &culprit_start_seconds;
}

static const char *children_text(Buffer *text, const Reading *row, const Field *field)
{
    text->length = 0;
    for (size_t index = 0; index < reading_child_count(row, field); index++) {
        const Reading child = reading_child(row, field, index);
        const TableType *type = child.now->type;
        const char *gap = index > 0 ? ", " : "";
        for (size_t each = 0; each < type->field_count; each++) {
            NumberText storage;
            if (is_told_of_child(&child, type->fields[each])) {
                buffer_printf(text, "%s%s", gap,
                              format_field(&child, type->fields[each], &storage));
                gap = " ";
            }
        }
    }
    return buffer_string(text);
}

// "cc1 x12 exited"
static const char *exited_text(Buffer *text, const Reading *task, const char *name)
{
    const double exits = reading_number(task, &task_exits);
    text->length = 0;
    buffer_append_string(text, name);
    if (exits > 1) {
        buffer_printf(text, " x%.0f", exits);
    }
    buffer_append_string(text, " exited");
    return buffer_string(text);
}

// NULL when unknown.
static const char *known_text(Layout *layout, const Reading *row, const Field *field)
{
    if (field_is_number(field)) {
        const double number = reading_number(row, field);
        layout->number = format_number(field->unit, number);
        return isnan(number) ? NULL : layout->number.text;
    }
    if (field->unit == UNIT_ROWS) {
        return reading_knows(row, field) ? children_text(&layout->children, row, field) : NULL;
    }
    const char *text = reading_text(row, field);
    const bool names_task = text != NULL && (field == &task_name || field == &task_command);
    return names_task && row_number(row->now, TASK_EXITED) != 0
               ? exited_text(&layout->children, row, text)
               : text;
}

const char *layout_cell_text(Layout *layout, const Reading *row, const Field *field)
{
    const char *text = known_text(layout, row, field);
    return text != NULL ? text : "-";
}

static bool is_text(const LayoutColumn *column)
{
    return column->field->unit == UNIT_TEXT || column->field->unit == UNIT_ROWS;
}

// The length of printable ASCII, which is its own width. SIZE_MAX for any other text.
static size_t plain_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~') {
        length++;
    }
    return text[length] == '\0' ? length : SIZE_MAX;
}

static size_t columns_of(const char *text)
{
    const size_t length = plain_length(text);
    return length != SIZE_MAX ? length : safe_text_columns(span_of(text));
}

static LayoutColumn column_for(const Layout *earlier, ShownField shown, size_t place)
{
    const Field *field = shown.field;
    LayoutColumn column = {field, shown.priority, place, .widest = strlen(field->title),
                           .is_left_aligned = !field_is_number(field)};
    if (field_is_number(field)) {
        column.widest = MAX(column.widest, (size_t)unit_columns(field->unit));
        for (size_t index = 0; index < earlier->columns.count; index++) {
            if (earlier->columns.items[index].field == field) {
                column.widest = earlier->columns.items[index].widest;
            }
        }
    }
    return column;
}

// These are what their rows are about, and their ends matter: a file's name, a port.
static bool keeps_its_end(const Field *field)
{
    return field == &io_file || field == &flow_peer;
}

const char *layout_shown_end(const LayoutColumn *column, const char *text)
{
    size_t columns = keeps_its_end(column->field) ? columns_of(text) : 0;
    if (columns <= column->width) {
        return text;
    }
    Span rest = span_of(text);
    for (Glyph glyph; columns >= column->width && safe_text_take(&rest, &glyph);) {
        columns -= (size_t)glyph.columns;
    }
    return rest.bytes;
}

static size_t least_text_columns(const Field *field, size_t width)
{
    return keeps_its_end(field) ? MAX(NAME_COLUMNS, width / 3) : NAME_COLUMNS;
}

static void measure_cell(Layout *layout, LayoutColumn *column, const Reading *row)
{
    const char *known = known_text(layout, row, column->field);
    const char *text = known != NULL ? known : "-";
    const size_t length = strlen(text);
    // No text has more columns than bytes.
    if (length > column->widest) {
        const size_t width = columns_of(text);
        column->widest = MAX(column->widest, width);
    }
    column->has_known |= known != NULL;
    column->has_unknown |= known == NULL;
    ARRAY_PUSH(&layout->cells.starts, layout->cells.texts.length);
    buffer_append(&layout->cells.texts, text, length + 1);
}

static void measure(Layout *layout, const LayoutRequest *request)
{
    LayoutColumn *columns = allocate_zeroed(request->field_count + 1, sizeof *columns);
    for (size_t index = 0; index < request->field_count; index++) {
        columns[index] = column_for(layout, request->fields[index], index);
    }
    layout->cells.texts.length = layout->cells.starts.count = 0;
    layout->cells.field_count = request->field_count;
    for (size_t row = 0; row < request->row_count; row++) {
        for (LayoutColumn *column = columns; column->field != NULL; column++) {
            measure_cell(layout, column, request->rows[row]);
        }
    }
    for (LayoutColumn *column = columns; column->field != NULL; column++) {
        column->width = is_text(column)
                            ? MIN(column->widest, least_text_columns(column->field, request->width))
                            : column->widest;
    }
    free(layout->columns.items);
    layout->columns.items = columns;
    layout->columns.count = layout->columns.capacity = request->field_count;
}

static size_t place(Layout *layout)
{
    size_t end = 0;
    for (size_t index = 0; index < layout->columns.count; index++) {
        LayoutColumn *column = &layout->columns.items[index];
        column->start = index > 0 ? end + LAYOUT_GAP : 0;
        end = column->start + column->width;
    }
    return end;
}

// Drops the least important column whose priority is at least `least`; of equals, the rightmost
// number.
static bool drop_one(Layout *layout, const LayoutRequest *request, uint8_t least)
{
    LayoutColumn *worst = NULL;
    int worst_rank = 0;
    for (size_t index = 0; index < layout->columns.count; index++) {
        LayoutColumn *column = &layout->columns.items[index];
        const bool is_blank = request->prefers_known && !column->has_known && column->has_unknown;
        const int rank = column->priority * 4 + (is_blank ? 6 : 0) + !is_text(column);
        if (column->priority >= least && rank >= worst_rank) {
            worst = column;
            worst_rank = rank;
        }
    }
    if (worst == NULL || layout->columns.count == 1) {
        return false;
    }
    const LayoutColumn *end = layout->columns.items + --layout->columns.count;
    memmove(worst, worst + 1, (size_t)(end - worst) * sizeof *worst);
    return true;
}

static bool shorten_text(Layout *layout)
{
    LayoutColumn *longest = NULL;
    for (size_t index = 0; index < layout->columns.count; index++) {
        LayoutColumn *column = &layout->columns.items[index];
        if (is_text(column) &&
            column->width > MAX(SHORTEST_TEXT_COLUMNS, strlen(column->field->title)) &&
            (longest == NULL || column->width > longest->width)) {
            longest = column;
        }
    }
    if (longest != NULL) {
        longest->width--;
    }
    return longest != NULL;
}

static void widen(LayoutColumn *column, size_t wanted, size_t *spare)
{
    if (is_text(column) && wanted > column->width) {
        const size_t more = MIN(wanted - column->width, *spare);
        column->width += more;
        *spare -= more;
    }
}

LayoutColumn *layout_main_text(const Layout *layout, const Field *field)
{
    for (size_t left = layout->columns.count; left > 0; left--) {
        LayoutColumn *column = &layout->columns.items[left - 1];
        if (field == NULL || column->field == field) {
            return column->field->unit == UNIT_TEXT ? column : NULL;
        }
    }
    return NULL;
}

static void share_out(Layout *layout, const Field *main_text, size_t spare)
{
    LayoutColumn *columns = layout->columns.items;
    LayoutColumn *taker = layout_main_text(layout, main_text);
    taker = taker != NULL ? taker : &columns[layout->columns.count - 1];
    widen(taker, main_text != NULL ? CLOSING_COLUMNS : MIN(taker->widest, CLOSING_COLUMNS), &spare);
    for (LayoutColumn *column = columns; column < columns + layout->columns.count; column++) {
        widen(column, column != taker ? column->widest : 0, &spare);
    }
    widen(taker, spare > SIZE_MAX / 2 ? taker->widest : taker->width + spare, &spare);
}

void layout_fit(Layout *layout, const LayoutRequest *request)
{
    measure(layout, request);
    LayoutColumn *main_column =
        request->main_text != NULL ? layout_main_text(layout, request->main_text) : NULL;
    if (main_column != NULL) {
        main_column->width = NAME_COLUMNS; // Short names must not let columns come and go.
        layout->columns.items[0].width++;  // It keeps clear of a sign in the margin.
    }
    const size_t text_room = request->has_long_text ? request->width / 6 : 0;
    while (place(layout) > request->width - text_room &&
           drop_one(layout, request, LESSER_PRIORITY)) {
    }
    while (place(layout) > request->width &&
           (drop_one(layout, request, 2) || shorten_text(layout) || drop_one(layout, request, 1))) {
    }
    if (layout->columns.count > 0 && place(layout) < request->width) {
        share_out(layout, request->main_text, request->width - place(layout));
        place(layout);
    }
}

void layout_free(Layout *layout)
{
    free(layout->columns.items);
    buffer_free(&layout->cells.texts);
    free(layout->cells.starts.items);
    buffer_free(&layout->children);
    *layout = (Layout){};
}

// Returns the columns that are left to fill on its right.
static size_t append_unfilled(Buffer *out, const LayoutColumn *column, const char *text)
{
    const size_t length = plain_length(text);
    if (length <= column->width) {
        const size_t rest = column->width - length;
        buffer_append_repeated(out, ' ', column->is_left_aligned ? 0 : rest);
        buffer_append(out, text, length);
        return column->is_left_aligned ? rest : 0;
    }
    const char *end = layout_shown_end(column, text);
    if (end != text) {
        buffer_append_byte(out, '+');
        const size_t used = 1 + safe_text_append(out, span_of(end), SIZE_MAX);
        return column->width - MIN(column->width, used);
    }
    const bool fits = !is_text(column) || columns_of(text) <= column->width;
    const size_t used = safe_text_append(out, span_of(text), fits ? SIZE_MAX : column->width - 1);
    buffer_append(out, "+", !fits);
    return column->width - MIN(column->width, used + !fits);
}

void layout_append_cell(Buffer *out, const LayoutColumn *column, const char *text)
{
    buffer_append_repeated(out, ' ', append_unfilled(out, column, text));
}

void layout_append_led_line(Buffer *out, const Layout *layout, size_t row, Span lead)
{
    size_t blanks = 0;
    for (size_t index = 0; index < layout->columns.count; index++) {
        LayoutColumn column = layout->columns.items[index];
        const char *text = row != TITLE_ROW ? cell_text(layout, row, &column) : column.field->title;
        buffer_append_repeated(out, ' ', blanks);
        if (lead.length > 0 && index + 1 == layout->columns.count && is_text(&column)) {
            buffer_append(out, lead.bytes, lead.length);
            column.width -= MIN(lead.length, column.width - 1);
        }
        blanks = append_unfilled(out, &column, text) + LAYOUT_GAP;
    }
}

void layout_append_line(Buffer *out, const Layout *layout, size_t row)
{
    layout_append_led_line(out, layout, row, (Span){});
}
