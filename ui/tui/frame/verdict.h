// The lines below the header: the top finding, or else why there is none.
#pragma once

#include "ui/tui/terminal/canvas.h"
#include "ui/tui/view/scene.h"

void draw_verdict(Area area, const Scene *scene, bool hints_next_step);
