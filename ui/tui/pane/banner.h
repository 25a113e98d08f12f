// A line above the tasks that says why some are missing, or are not what they seem.
#pragma once

#include "ui/tui/pane/pane.h"

bool banner_is_needed(const Pane *pane, const Scene *scene);
void draw_banner(Area line, const Pane *pane, const Scene *scene);
