// Puts the terminal right when usetop ends without closing it: a crash, or exit() from deep inside.
#pragma once

#include <stddef.h>

// Call it before the terminal's modes change. `sequences` undo what will be sent; any may be NULL.
void rescue_begin(const char *const sequences[], size_t count);
void rescue_end(void);
