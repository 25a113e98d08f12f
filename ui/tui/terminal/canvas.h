// What the screen is to show, and the areas through which it is drawn.
//
// An area is used up as it is drawn on: `take_` functions cut a part off it, and `put_` functions
// write on its first line and move its edge past what they wrote. Nothing is drawn outside an
// area or outside the canvas, and an empty area is fine everywhere, so drawing code need not check
// for room.
#pragma once

#include "base/span.h"
#include "ui/tui/terminal/symbols.h"
#include "ui/tui/terminal/theme.h"

#include <sys/param.h>

typedef struct Tile {
    wchar_t character;  // 0 in the right half of a wide character
    unsigned mark : 24; // a combining mark, or 0
    unsigned style : 8;
} Tile;

typedef struct Canvas {
    Tile *tiles;
    int width;
    int height;
} Canvas;

typedef struct Area {
    Canvas *canvas;
    int x;
    int y;
    int width;
    int height;
} Area;

// Makes the canvas, which starts zeroed, blank at this size, and returns all of it.
Area canvas_reset(Canvas *canvas, int width, int height);
void canvas_free(Canvas *canvas);

// Each gives as much as there is.
Area take_top(Area *area, int lines);
Area take_bottom(Area *area, int lines);
Area take_left(Area *area, int columns);
Area take_right(Area *area, int columns);

static inline Area take_line(Area *area)
{
    return take_top(area, 1);
}

// Cells of one width, side by side.
typedef struct Cells {
    int count;
    int width;
    int gap;
} Cells;

// As many as fit with `least_width` each, up to `most`, but always one.
Cells cells_across(Area area, int least_width, int gap, size_t most);
Area take_cell(Area *row, Cells cells);

static inline bool area_is_empty(Area area)
{
    return area.width <= 0 || area.height <= 0;
}

// The same place on no canvas. What is put on it uses it up as usual, and leaves no trace.
static inline Area area_for_measuring(Area area)
{
    area.canvas = nullptr;
    return area;
}

// The column to the left of a line, where signs go.
static inline Area margin_of(Area line)
{
    return (Area){line.canvas, line.x - 1, line.y, line.x > 0 && line.width > 0,
                  MIN(line.height, 1)};
}

void area_clear(Area area);
void area_restyle(Area area, Style style);

// Any bytes are safe as text. What does not fit ends in an ellipsis.
void put_text(Area *line, Style style, const char *text);
void put_span(Area *line, Style style, Span text);
void put_format(Area *line, Style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// At the right edge, and whole or not at all, as numbers must be.
void put_right(Area *line, Style style, const char *text);
void put_symbol(Area *line, Style style, wchar_t symbol);
void put_repeated(Area *line, Style style, wchar_t symbol, int count);
// Leaves out the last clauses, which follow commas, until the text fits.
void put_clauses(Area *line, Style style, const char *text);
// Breaks the text at spaces, and takes the lines that it needs from the top. Returns what is left
// of the last one.
Area put_paragraph(Area *area, Style style, const char *text);
// The same with the first bytes in a style of their own.
Area put_led_paragraph(Area *area, Style lead_style, size_t lead_bytes, Style style,
                       const char *text);
// Those lines, with nothing put on them.
Area take_paragraph(Area *area, const char *text);

int text_columns(const char *text);
