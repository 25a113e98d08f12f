// Numbers as pictures. NAN is unknown, and leaves its place empty.
#pragma once

#include "time/window.h"
#include "ui/tui/terminal/canvas.h"

// Fills the line.
void draw_bar(Area line, double percent);
// The same for a share that is no cause for alarm when it is high.
void draw_plain_bar(Area line, double percent);
// One cell whose height is the share.
void put_level(Area *line, double percent);

// One field's past. Percentages are drawn against 100, anything else against its own peak.
typedef struct GraphSource {
    const Window *window;
    const Reading *row; // NULL for a TABLE_OF_ONE
    const Field *field;
} GraphSource;

// A column for each interval, the latest on the right.
void draw_sparkline(Area line, GraphSource source);
// The same over several lines, under a title with the latest value, beside a scale.
void draw_graph(Area area, const char *title, GraphSource source);
