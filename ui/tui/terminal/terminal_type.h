// Which description of the terminal curses goes by.
#pragma once

#include "base/error.h"

// Loads the description of TERM, or else of a type that the terminal imitates, from the machine or
// from those that usetop carries. It changes the environment, so no other thread may be running.
bool terminal_type_load(Error *error);
