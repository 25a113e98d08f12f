// The terminal: its modes, its keys, and showing a canvas on it. There is only one.
#pragma once

#include "base/error.h"
#include "ui/tui/terminal/canvas.h"

#include <string.h>

typedef struct KeyPress {
    char name[16];     // "q", "Space", "Enter", "Up", "F5", "Ctrl-L"; empty if it has none
    wchar_t character; // what it types, or 0
    int x;             // of "Click", "WheelUp" and "WheelDown"
    int y;
} KeyPress;

static inline bool key_is(KeyPress key, const char *name)
{
    return strcmp(key.name, name) == 0;
}

// Call it after terminal_type_load. From here until terminal_close, a crash restores the terminal
// too.
bool terminal_open(Error *error);
void terminal_close(void);

// Makes clicks and the wheel arrive as keys.
void terminal_use_mouse(void);

// Readable when a key waits.
int terminal_descriptor(void);
// False when none waits.
bool terminal_take_key(KeyPress *key);
bool terminal_is_gone(void);

// How many colours it may show: none under NO_COLOR.
int terminal_colours(void);
void terminal_use_theme(const Theme *theme);

// A blank canvas as large as the terminal, and sending what changed on it.
Area terminal_begin_frame(void);
void terminal_show_frame(void);

// Measures the terminal anew, and sends all of the next frame.
void terminal_start_afresh(void);
// Gives the terminal back and stops the process, as Ctrl-Z does. Returns on resuming.
void terminal_suspend(void);
