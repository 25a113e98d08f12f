// How a command is declared. Each is one file in ui/commands, and one line in ui/cli/registry.c.
#pragma once

#include "ui/console/complain.h"
#include "ui/options/groups.h"

enum { MAX_COMMAND_GROUPS = 24, COMMAND_FAILED = -1 };

typedef struct Command {
    const char *name;    // NULL for the one that runs when none is named
    const char *usage;   // what follows the name: "[-t SECS] PATH"
    const char *summary; // a sentence of at most 60 columns
    const char *details; // optional: a paragraph for its --help and the manual
    const OptionGroup *groups[MAX_COMMAND_GROUPS];

    Argument operand; // for completion, and to name a missing one
    size_t min_operands;
    size_t max_operands;
    bool takes_program; // "-- COMMAND"

    // Returns the exit status, or COMMAND_FAILED with the error set.
    int (*run)(const Options *options, Error *error);
    int error_status;      // the exit status after an error; 0 stands for 1
    bool writes_recording; // so its standard output may be one
    bool is_hidden;        // it serves the build, so nothing lists it
} Command;
