// A line for each resource: its utilization as a meter and a trend, its saturation and its errors.
#pragma once

#include "time/window.h"
#include "ui/tui/terminal/canvas.h"

// With the rule above them.
int resource_lines(const Sample *sample);
void draw_resources(Area area, const Window *window);
