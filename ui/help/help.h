// What is written from the declarations of commands, options and fields.
#pragma once

#include "ui/commands/command.h"

void help_write(Buffer *out, const Command *command);

// "usetop fields [TABLE...]"
void help_append_usage(Buffer *out, const Command *command);
// " SECS", " PID,..." or " [WIDTH]"; nothing for a switch.
void help_append_argument(Buffer *out, const Argument *argument);
// The option's help, with its choices where they are few.
void help_append_description(Buffer *out, const Option *option);
