// A place in something longer than the screen. The movement keys act on the one in focus.
#pragma once

typedef struct Scroll {
    // The update sets these.
    int count;
    int page; // the lines on screen

    int top;
    int cursor;
    bool has_cursor; // without one, the keys move the page
    bool is_marked;  // the cursor is shown; the first move only shows it
    bool has_moved;  // since the last update
} Scroll;

void scroll_by(Scroll *scroll, int lines);
void scroll_to(Scroll *scroll, int line);
// Moves the cursor, and brings a line that is off the page to its middle.
void scroll_reveal(Scroll *scroll, int line);
// Takes the sizes as they are now, and keeps the page and the cursor within them.
void scroll_fit(Scroll *scroll, int count, int page);
