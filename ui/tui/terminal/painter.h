// The bytes that turn one canvas into the next on the terminal. Curses would take longer to find
// them than everything else in a refresh takes together.
#pragma once

#include "base/buffer.h"
#include "ui/tui/terminal/canvas.h"

// A style in the terminal's own language.
typedef struct Ink {
    Look look;     // as much of it as the terminal can show
    Buffer whole;  // changes to it from the plain style
    Buffer colour; // and from a style that differs only in its colour
} Ink;

// It starts zeroed, and follows the terminal type that is loaded.
typedef struct Painter {
    Buffer out; // for the caller to send and empty
    Ink inks[STYLE_COUNT];
    Buffer plain;     // changes to it from any style
    Buffer erase;     // the rest of a line; empty if the terminal cannot
    bool speaks_ansi; // so that a move needs no interpreting of terminfo

    const Ink *ink; // in force
    int x;          // of the cursor
    int y;          // -1 where that is not known
} Painter;

// Comes before the rest. A look's colour is TERMINAL_COLOUR or one that the terminal has.
void painter_use_looks(Painter *painter, const Look looks[STYLE_COUNT]);
void painter_free(Painter *painter);

// The canvases are of one size. It ends in the plain style, and leaves the cursor anywhere.
void painter_paint(Painter *painter, const Canvas *shown, const Canvas *next);
void painter_erase_line(Painter *painter, int y);
