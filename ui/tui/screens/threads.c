// Every thread, on the whole screen.
#include "ui/tui/pane/pane.h"

const PaneKind threads_pane = {&threads_screen, pane_place_tasks};
