// A histogram of durations, with a bar on each line.
#pragma once

#include "model/reading.h"
#include "ui/tui/terminal/canvas.h"

// `field` holds bucket rows. It takes the lines that it needs from the top, and in a low area puts
// neighbouring buckets together.
void put_histogram(Area *area, const Reading *row, const Field *field);
