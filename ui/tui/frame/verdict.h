// The lines below the header: the top finding, or else why there is none.
#pragma once

#include "model/sample.h"
#include "ui/tui/terminal/canvas.h"

void draw_verdict(Area area, const Sample *sample);
