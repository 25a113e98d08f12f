// One whole picture: the header, the verdict, the views and the footer.
#pragma once

#include "ui/tui/dashboard.h"

// Draws on the terminal's canvas, and fills in the dashboard's wants and focus.
void frame_draw(Dashboard *dashboard);
