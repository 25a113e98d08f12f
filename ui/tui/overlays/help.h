// The list of the keys that work right now.
#pragma once

#include "ui/tui/view/stack.h"

typedef ARRAY_OF(const ActionGroup *) ActionGroups;

// Takes over the array.
void help_open(const Input *input, ActionGroups groups);
