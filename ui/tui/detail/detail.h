// Everything about one task, on a few pages.
#pragma once

#include "ui/tui/view/stack.h"

// Opens the selected task. False if none is selected.
bool detail_open(const Input *input);
