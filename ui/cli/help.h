// What is written from the declarations of commands, options and fields.
#pragma once

#include "ui/cli/registry.h"

void help_write(Buffer *out, const Command *command);

// "usetop fields [TABLE...]"
void help_append_usage(Buffer *out, const Command *command);
// " SECS", " PID,..." or " [WIDTH]"; nothing for a switch.
void help_append_argument(Buffer *out, const Argument *argument);
// The option's help, with its choices where they are few.
void help_append_description(Buffer *out, const Option *option);

// A part of the manual page as roff: synopsis, options, commands or fields. False for any other.
bool manual_write_part(Buffer *out, Span part);

void bash_completions_write(Buffer *out);
void zsh_completions_write(Buffer *out);

// For completions: calls `visit` on each option of a command.
void help_each_option(Buffer *out, const Command *command,
                      void (*visit)(Buffer *out, const Option *option));
// The choices, with blanks between them.
void help_append_choices(Buffer *out, Choices choices);
