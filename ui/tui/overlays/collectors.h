// The collector table: what each collector costs, what it cannot see, and what would help.
#pragma once

#include "ui/tui/view/stack.h"

void collectors_open(const Input *input);
