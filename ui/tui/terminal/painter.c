#include "ui/tui/terminal/painter.h"

#include <curses.h>
#include <limits.h>
#include <term.h>
#include <wchar.h>

// A move takes four bytes or more, so writing fewer characters again is shorter.
enum { LONGEST_REWRITE = 3 };

static const char ansi_cursor_address[] = "\033[%i%p1%d;%p2%dH";

static Buffer *capability_out; // since tputs gives its function no context

static int take_capability_byte(int byte)
{
    buffer_append_byte(capability_out, (char)byte);
    return byte;
}

// Takes NULL, for one that the terminal lacks.
static void append_capability(Buffer *out, const char *capability)
{
    if (capability != NULL) {
        capability_out = out;
        tputs(capability, 1, take_capability_byte);
    }
}

static void append_colour(Buffer *out, const char *capability, uint8_t colour)
{
    if (capability != NULL && colour != TERMINAL_COLOUR) {
        append_capability(out, tiparm(capability, colour));
    }
}

static Ink mix_ink(Look look)
{
    const struct {
        uint8_t effect;
        int no_colour_bit; // in terminfo's set of the effects that spoil a colour
        const char *capability;
    } effects[] = {
        {LOOK_UNDERLINE, 1 << 1, enter_underline_mode},
        {LOOK_REVERSE, 1 << 2, enter_reverse_mode ? enter_reverse_mode : enter_standout_mode},
        {LOOK_DIM, 1 << 4, enter_dim_mode},
        {LOOK_BOLD, 1 << 5, enter_bold_mode},
    };
    const int refused = look.colour != TERMINAL_COLOUR ? MAX(no_color_video, 0) : 0;
    Ink ink = {{look.colour, 0, look.background}};
    for (size_t index = 0; index < LENGTH_OF(effects); index++) {
        if ((look.effects & effects[index].effect) != 0 && effects[index].capability != NULL &&
            (refused & effects[index].no_colour_bit) == 0 && exit_attribute_mode != NULL) {
            ink.look.effects |= effects[index].effect;
            append_capability(&ink.whole, effects[index].capability);
        }
    }
    append_colour(&ink.whole, set_a_background, look.background);
    append_colour(&ink.whole, set_a_foreground, look.colour);
    append_colour(&ink.colour, set_a_foreground, look.colour);
    return ink;
}

void painter_use_looks(Painter *painter, const Look looks[STYLE_COUNT])
{
    painter_free(painter);
    for (Style style = 0; style < STYLE_COUNT; style++) {
        painter->inks[style] = mix_ink(looks[style]);
    }
    painter->ink = &painter->inks[STYLE_PLAIN];
    painter->speaks_ansi =
        strncmp(cursor_address, ansi_cursor_address, strlen(ansi_cursor_address)) == 0;
    append_capability(&painter->plain, painter->speaks_ansi ? "\033[m" : exit_attribute_mode);
    append_capability(&painter->plain, painter->speaks_ansi ? NULL : orig_pair);
    append_capability(&painter->erase, clr_eol);
}

void painter_free(Painter *painter)
{
    for (Style style = 0; style < STYLE_COUNT; style++) {
        buffer_free(&painter->inks[style].whole);
        buffer_free(&painter->inks[style].colour);
    }
    buffer_free(&painter->out);
    buffer_free(&painter->plain);
    buffer_free(&painter->erase);
}

static void send(Painter *painter, const Buffer *sequence)
{
    buffer_append(&painter->out, sequence->bytes, sequence->length);
}

static void take_ink(Painter *painter, const Ink *ink)
{
    const Look old = painter->ink->look;
    const bool is_alike =
        old.effects == ink->look.effects && old.background == ink->look.background;
    if (is_alike && old.colour == ink->look.colour) {
        return;
    }
    if (is_alike && ink->look.colour != TERMINAL_COLOUR) {
        send(painter, &ink->colour);
    } else {
        if (painter->ink->whole.length > 0) {
            send(painter, &painter->plain);
        }
        send(painter, &ink->whole);
    }
    painter->ink = ink;
}

static bool shows_on_space(const Ink *ink)
{
    return ink->look.background != TERMINAL_COLOUR ||
           (ink->look.effects & (LOOK_REVERSE | LOOK_UNDERLINE)) != 0;
}

static bool is_blank(const Painter *painter, Tile tile)
{
    return tile.character == L' ' && tile.mark == 0 && !shows_on_space(&painter->inks[tile.style]);
}

// Most columns are faint, and the gaps between them need no change of style.
static const Ink *ink_for(const Painter *painter, Tile tile)
{
    return is_blank(painter, tile) && !shows_on_space(painter->ink) ? painter->ink
                                                                    : &painter->inks[tile.style];
}

static void append_number(Buffer *out, int number, char after)
{
    char digits[sizeof "2147483647" + 1];
    char *start = &digits[sizeof digits - 1];
    *start = after;
    for (; number > 0; number /= 10) {
        *--start = (char)('0' + number % 10);
    }
    buffer_append(out, start, (size_t)(digits + sizeof digits - start));
}

static void move_to(Painter *painter, int x, int y)
{
    if (y == painter->y && x == painter->x) {
        return;
    }
    if (!move_standout_mode) {
        take_ink(painter, &painter->inks[STYLE_PLAIN]);
    }
    if (!painter->speaks_ansi) {
        append_capability(&painter->out, tiparm(cursor_address, y, x));
    } else if (y == painter->y && x > painter->x) {
        buffer_append_string(&painter->out, "\033[");
        append_number(&painter->out, x - painter->x, 'C');
    } else {
        buffer_append_string(&painter->out, "\033[");
        append_number(&painter->out, y + 1, ';');
        append_number(&painter->out, x + 1, 'H');
    }
    painter->x = x;
    painter->y = y;
}

static bool is_ascii(wchar_t character)
{
    return character >= L' ' && character <= L'~';
}

static void append_character(Buffer *out, wchar_t character)
{
    char *bytes = buffer_reserve(out, MB_LEN_MAX);
    const size_t length = is_ascii(character) ? 0 : wcrtomb(bytes, character, &(mbstate_t){});
    if (length == 0 || length > MB_LEN_MAX) {
        out->bytes[out->length++] = length == 0 ? (char)character : '?';
    } else {
        out->length += length;
    }
}

// Writes the few tiles from the cursor up to `x` again, as far as that takes a byte for each.
static void close_gap(Painter *painter, const Tile line[], int x)
{
    for (; painter->x < x && x - painter->x <= LONGEST_REWRITE; painter->x++) {
        const Tile tile = line[painter->x];
        if (!is_ascii(tile.character) || tile.mark != 0 || ink_for(painter, tile) != painter->ink) {
            return;
        }
        buffer_append_byte(&painter->out, (char)tile.character);
    }
}

static bool is_wide(Tile tile)
{
    return !is_ascii(tile.character) && wcwidth(tile.character) > 1;
}

// Returns the x that follows it. A wide character of which a half was drawn over is left out.
static int paint_tile(Painter *painter, const Tile line[], int width, int x, int y)
{
    const bool has_right_half = x + 1 < width && line[x + 1].character == 0;
    const bool is_whole_and_wide = has_right_half && is_wide(line[x]);
    const bool is_half = line[x].character == 0 || (!has_right_half && is_wide(line[x]));
    const Tile tile = is_half ? (Tile){L' ', 0, line[x].style} : line[x];
    if (y == painter->y) {
        close_gap(painter, line, x);
    }
    move_to(painter, x, y);
    take_ink(painter, ink_for(painter, tile));
    append_character(&painter->out, tile.character);
    if (tile.mark != 0) {
        append_character(&painter->out, (wchar_t)tile.mark);
    }
    painter->x += is_whole_and_wide ? 2 : 1;
    // Terminals disagree on the width of these, and on where the cursor is after the last column.
    if (is_whole_and_wide || tile.mark != 0 || painter->x == width) {
        painter->y = -1;
    }
    return painter->x;
}

static void erase_from(Painter *painter, int x, int y)
{
    move_to(painter, x, y);
    if (shows_on_space(painter->ink)) {
        take_ink(painter, &painter->inks[STYLE_PLAIN]);
    }
    send(painter, &painter->erase);
}

static bool looks_same(const Painter *painter, Tile one, Tile other)
{
    return memcmp(&one, &other, sizeof one) == 0 ||
           (is_blank(painter, one) && is_blank(painter, other));
}

static void paint_line(Painter *painter, const Tile shown[], const Tile next[], int width, int y)
{
    int end = width;
    while (painter->erase.length > 0 && end > 0 && is_blank(painter, next[end - 1])) {
        end--;
    }
    for (int x = 0; x < width;) {
        if (looks_same(painter, shown[x], next[x])) {
            x++;
        } else if (x >= end) {
            erase_from(painter, x, y);
            return;
        } else {
            const bool is_right_half = next[x].character == 0 && x > 0 && is_wide(next[x - 1]);
            x = paint_tile(painter, next, width, is_right_half ? x - 1 : x, y);
        }
    }
}

void painter_paint(Painter *painter, const Canvas *shown, const Canvas *next)
{
    painter->y = -1;
    for (int y = 0; y < next->height; y++) {
        const ptrdiff_t start = (ptrdiff_t)y * next->width;
        // Some terminals scroll once their last tile is written.
        const bool would_scroll = y == next->height - 1 && auto_right_margin && !eat_newline_glitch;
        const int width = would_scroll ? next->width - 1 : next->width;
        if (memcmp(shown->tiles + start, next->tiles + start, (size_t)width * sizeof(Tile)) != 0) {
            paint_line(painter, shown->tiles + start, next->tiles + start, width, y);
        }
    }
    take_ink(painter, &painter->inks[STYLE_PLAIN]);
}

void painter_erase_line(Painter *painter, int y)
{
    painter->y = -1;
    erase_from(painter, 0, y);
}
