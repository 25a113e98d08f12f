// A sample's frame table as folded stacks and as a flame graph.
#pragma once

#include "model/sample.h"
#include "ui/report/output.h"

// "command;outer;inner WEIGHT" for each stack. The weight is samples, or else microseconds.
void flame_write_folded(Output *output, const Sample *sample);

// One self-contained file, with zoom and search. It holds the sample's notes too.
void flame_write_svg(Output *output, const Sample *sample, const char *title);
