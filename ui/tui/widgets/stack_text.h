// A stack on one line, "read < load < main", among others that may begin alike.
#pragma once

#include "ui/tui/terminal/canvas.h"

// The length of the frames that both begin with, up to the first that `stack` has for itself. It is
// 0 for the same stack, and either may be NULL.
size_t stack_shared_bytes(const char *stack, const char *other);
// Where that first frame of its own would be cut off, the shared ones give way to it.
void put_stack(Area *line, const char *stack, size_t shared_bytes);
