// Numbers as pictures on one line. NAN is unknown, and leaves its place empty.
#pragma once

#include "time/window.h"
#include "ui/tui/terminal/canvas.h"

// Shares that lie end to end, such as the time in programs, in the kernel and waiting for I/O.
typedef struct Meter {
    Style hue;
    double parts_pct[METER_PARTS];
} Meter;

// Each fills the line.
void draw_meter(Area line, Meter meter);
// One share, which stands out when little is left.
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
// The same for one of many rows, where what has been idle all along stays blank.
void draw_trend(Area line, GraphSource source);

// The top of the scale for values up to `peak`.
double scale_top(const Field *field, double peak);
// How many of `steps` a value fills. Any that can be told from nothing fills one.
int steps_of(double value, double top, int steps);
