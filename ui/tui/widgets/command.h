// What a task is and does, in one cell: its program stands out from its arguments.
#pragma once

#include "model/reading.h"
#include "ui/tui/terminal/canvas.h"

// The part of a command line from its program's own name on.
const char *without_folder(const char *command);

// The program's folder is left out. A name that the command line does not show, such as a thread's,
// goes before it. `style` is that of the program or name.
void put_command(Area *cell, const Reading *task, Style style);
