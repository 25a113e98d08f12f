// The 60s screen.
#pragma once

#include "ui/tui/view/action.h"

// The finding at that screen's cursor and, on any other screen, the first. NULL, with a notice,
// while there is none.
const Reading *chosen_finding(const Input *input);
