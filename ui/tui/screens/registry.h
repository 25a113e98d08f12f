// The screens that the dashboard can draw, in the order of their tabs.
#pragma once

#include "ui/tui/pane/pane.h"

extern const PaneKind *const all_pane_kinds[];
extern const size_t all_pane_kinds_count;
