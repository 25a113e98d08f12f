// Every command.
#pragma once

#include "ui/options/command.h"

// The first is the one without a name.
extern const Command *const all_commands[];
extern const size_t all_commands_count;

// A command's groups with the help options, ending in NULL.
typedef struct GroupList {
    const OptionGroup *items[MAX_COMMAND_GROUPS + 2];
} GroupList;

GroupList command_groups(const Command *command);
// Choices: the names of the commands that are listed.
const char *command_choice(size_t index);
