// How busy each CPU is, at a glance, however many there are.
#pragma once

#include "model/sample.h"
#include "ui/tui/terminal/canvas.h"

// Takes its lines from the top of `area`. A few CPUs get a bar each, and many a cell each. Where
// `max_lines` are too few, a cell shows the busiest of its neighbours, and one more line says so.
void put_cpu_map(Area *area, const Sample *sample, int max_lines);
