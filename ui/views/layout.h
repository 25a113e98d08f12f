// Columns that fit a width. Numbers are never cut: whole columns go instead, by their priority.
// Text is shortened where need be, and a closing text column takes the room that is left.
#pragma once

#include "base/buffer.h"
#include "model/format.h"
#include "query/query.h"
#include "ui/views/columns.h"

enum {
    LAYOUT_GAP = 2 // between two columns
};

typedef struct LayoutColumn {
    const Field *field;
    uint8_t priority;
    size_t place; // among the fields that were asked for
    size_t start; // from the left edge
    size_t width;
    size_t widest; // what its title and rows would need
    bool is_left_aligned;
    bool has_known; // some row knows its value
    bool has_unknown;
} LayoutColumn;

// The texts that were measured, for whoever draws them next.
typedef struct CellTexts {
    Buffer texts;
    ARRAY_OF(size_t) starts; // row by row, for every field that was asked for
    size_t field_count;
} CellTexts;

// It starts zeroed. Used again for the same table, its number columns do not shrink, so that they
// stand still from one refresh to the next.
typedef struct Layout {
    ARRAY_OF(LayoutColumn) columns;
    CellTexts cells;
    NumberText number;
    Buffer children;
} Layout;

// Not yet safe. `row` is a place among the rows that it was last fitted to.
static inline const char *cell_text(const Layout *layout, size_t row, const LayoutColumn *column)
{
    const CellTexts *cells = &layout->cells;
    return cells->texts.bytes + cells->starts.items[row * cells->field_count + column->place];
}

typedef struct LayoutRequest {
    const ShownField *fields;
    size_t field_count;
    const Reading *const *rows; // those that will be shown
    size_t row_count;
    size_t width; // SIZE_MAX for no limit
    // Where no row knows a column, it goes before any other of its priority or the next.
    bool prefers_known;
    bool has_long_text;     // a tree, or the paths of groups: lesser columns make room for it
    const Field *main_text; // optional: it takes the room that is left, in place of the last
} LayoutRequest;

// Only columns of priority 0 can make it wider than was asked.
void layout_fit(Layout *layout, const LayoutRequest *request);
void layout_free(Layout *layout);
// The column of that field or, with NULL, the last if it is text. NULL where there is none.
LayoutColumn *layout_main_text(const Layout *layout, const Field *field);

// A cell's text, not yet safe, and valid until the next call. Child rows are a list.
const char *layout_cell_text(Layout *layout, const Reading *row, const Field *field);
// A file or peer that is too long loses its start. This is what stays, beside a sign for the rest.
// For any other text it is `text` itself.
const char *layout_shown_end(const LayoutColumn *column, const char *text);
// Safe text, aligned and filled to the column's width. Shortened text ends in '+', as in top.
void layout_append_cell(Buffer *out, const LayoutColumn *column, const char *text);

constexpr size_t TITLE_ROW = SIZE_MAX;

// The line of a row as for cell_text, or of TITLE_ROW, with no blanks or line end after its last
// cell.
void layout_append_line(Buffer *out, const Layout *layout, size_t row);
// The same with plain ASCII, such as the branches of a tree, before a closing text.
void layout_append_led_line(Buffer *out, const Layout *layout, size_t row, Span lead);
