// From the words that were typed to the command that they name.
#pragma once

// Runs the command line, and returns the exit status.
int command_line_run(int count, char *words[]);
