#include "ui/tui/terminal/canvas.h"

#include "base/safe_text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const Tile blank = {L' '};

// Tiles side by side, all of them on the canvas.
typedef struct Strip {
    Tile *tiles;
    int width;
} Strip;

// The only way to the tiles: as much of the area's first line as lies on the canvas.
static Strip first_strip(Area area)
{
    const Canvas *canvas = area.canvas;
    if (canvas == NULL || area_is_empty(area) || area.y < 0 || area.y >= canvas->height) {
        return (Strip){};
    }
    const int64_t left = MAX(area.x, 0);
    const int64_t right = MIN((int64_t)area.x + area.width, canvas->width);
    if (left >= right) {
        return (Strip){};
    }
    return (Strip){&canvas->tiles[(int64_t)area.y * canvas->width + left], (int)(right - left)};
}

Area canvas_reset(Canvas *canvas, int width, int height)
{
    const size_t count = (size_t)width * (size_t)height;
    if (width != canvas->width || height != canvas->height) {
        *canvas = (Canvas){reallocate(canvas->tiles, count + 1, sizeof(Tile)), width, height};
    }
    Tile *const tiles = canvas->tiles;
#pragma GCC unroll 16
    for (size_t index = 0; index < count; index++) {
        tiles[index] = blank;
    }
    return (Area){canvas, 0, 0, width, height};
}

void canvas_free(Canvas *canvas)
{
    free(canvas->tiles);
    *canvas = (Canvas){};
}

static int within(int wanted, int most)
{
    return MAX(0, MIN(wanted, most));
}

Area take_top(Area *area, int lines)
{
    Area part = *area;
    part.height = within(lines, area->height);
    area->y += part.height;
    area->height -= part.height;
    return part;
}

Area take_bottom(Area *area, int lines)
{
    Area part = *area;
    *area = take_top(&part, part.height - lines);
    return part;
}

Area take_left(Area *area, int columns)
{
    Area part = *area;
    part.width = within(columns, area->width);
    area->x += part.width;
    area->width -= part.width;
    return part;
}

Area take_right(Area *area, int columns)
{
    Area part = *area;
    *area = take_left(&part, part.width - columns);
    return part;
}

Cells cells_across(Area area, int least_width, int gap, size_t most)
{
    const int count = MAX(1, MIN((int)most, (area.width + gap) / (least_width + gap)));
    return (Cells){count, (area.width + gap) / count - gap, gap};
}

Area take_cell(Area *row, Cells cells)
{
    const Area cell = take_left(row, cells.width);
    take_left(row, cells.gap);
    return cell;
}

void area_clear(Area area)
{
    while (!area_is_empty(area)) {
        Area line = take_line(&area);
        put_repeated(&line, STYLE_PLAIN, L' ', line.width);
    }
}

void area_restyle(Area area, Style style)
{
    while (!area_is_empty(area)) {
        const Strip strip = first_strip(take_line(&area));
        for (int column = 0; column < strip.width; column++) {
            strip.tiles[column].style = (uint8_t)style;
        }
    }
}

void put_repeated(Area *line, Style style, wchar_t symbol, int count)
{
    const Strip strip = first_strip(take_left(line, count));
    // A space looks the same in every style, and costs less to send in the plain one.
    const Tile tile = symbol == L' ' ? blank : (Tile){symbol, 0, (uint8_t)style};
    for (int column = 0; column < strip.width; column++) {
        strip.tiles[column] = tile;
    }
}

void put_symbol(Area *line, Style style, wchar_t symbol)
{
    put_repeated(line, style, symbol, 1);
}

// Nearly all text is printable ASCII, which needs no decoding.
static inline bool take_glyph(Span *text, Glyph *glyph)
{
    if (text->length == 0 || text->bytes[0] < ' ' || text->bytes[0] > '~') {
        return safe_text_take(text, glyph);
    }
    *glyph = (Glyph){(wchar_t)text->bytes[0], 1};
    *text = (Span){text->bytes + 1, text->length - 1};
    return true;
}

void put_span(Area *line, Style style, Span text)
{
    const Strip strip = first_strip(*line);
    if (strip.width == 0) {
        take_left(line, area_is_empty(*line) ? 0 : (int)safe_text_columns(text));
        return;
    }
    Tile *const tiles = strip.tiles;
    int used = 0;
    int last = 0; // where the latest character begins
    for (Glyph glyph; take_glyph(&text, &glyph);) {
        if (glyph.columns == 0) {
            tiles[last].mark = used > 0 ? (unsigned)glyph.character & 0xffffff : 0;
            continue;
        }
        if (used + glyph.columns > strip.width) {
            const int end = used < strip.width ? used : last;
            tiles[strip.width - 1] = blank;
            tiles[end] = (Tile){symbols()->ellipsis, 0, (uint8_t)style};
            used = line->width;
            break;
        }
        last = used;
        tiles[used++] = (Tile){glyph.character, 0, (uint8_t)style};
        if (glyph.columns > 1) {
            tiles[used++] = (Tile){0, 0, (uint8_t)style};
        }
    }
    take_left(line, used);
}

void put_text(Area *line, Style style, const char *text)
{
    put_span(line, style, span_of(text));
}

void put_format(Area *line, Style style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_text(line, style, text);
}

void put_right(Area *line, Style style, const char *text)
{
    const int columns = text_columns(text);
    if (columns <= line->width) {
        Area part = take_right(line, columns);
        put_text(&part, style, text);
    }
}

void put_clauses(Area *line, Style style, const char *text)
{
    Span kept = span_of(text);
    for (size_t end = kept.length; end > 0 && (int)safe_text_columns(kept) > line->width; end--) {
        kept.length = text[end] == ',' && text[end + 1] == ' ' ? end : kept.length;
    }
    put_span(line, style, kept);
}

Area put_paragraph(Area *area, Style style, const char *text)
{
    return put_led_paragraph(area, style, 0, style, text);
}

Area put_led_paragraph(Area *area, Style lead_style, size_t lead_bytes, Style style,
                       const char *text)
{
    Span rest = span_of(text);
    Area line = take_line(area);
    for (Span word; span_take_word(&rest, &word);) {
        if (line.width < area->width && (int)safe_text_columns(word) > line.width) {
            if (area->height == 0) {
                line.x -= line.width == 0;
                line.width = MAX(line.width, 1);
                put_symbol(&line, style, symbols()->ellipsis);
                return (Area){};
            }
            line = take_line(area);
        }
        put_span(&line, word.bytes < text + lead_bytes ? lead_style : style, word);
        take_left(&line, 1);
    }
    return line;
}

Area take_paragraph(Area *area, const char *text)
{
    Area rest = area_for_measuring(*area);
    put_paragraph(&rest, STYLE_PLAIN, text);
    return take_top(area, rest.y - area->y);
}

int text_columns(const char *text)
{
    int columns = 0;
    Span rest = span_of(text);
    for (Glyph glyph; take_glyph(&rest, &glyph);) {
        columns += glyph.columns;
    }
    return columns;
}
