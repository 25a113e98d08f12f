#include "ui/commands/command.h"

// In the order of --help and the manual.
// clang-format off
#define ALL_COMMANDS(COMMAND) \
    COMMAND(watch)       \
    COMMAND(check)       \
    COMMAND(record)      \
    COMMAND(compare)     \
    COMMAND(stat)        \
    COMMAND(profile)     \
    COMMAND(waits)       \
    COMMAND(thieves)     \
    COMMAND(timers)      \
    COMMAND(markers)     \
    COMMAND(latency)     \
    COMMAND(fields)      \
    COMMAND(settings)    \
    COMMAND(completions) \
    COMMAND(manual)
// clang-format on

#define DECLARATION(name) extern const Command name##_command;
ALL_COMMANDS(DECLARATION)

#define ADDRESS(name) &name##_command,
const Command *const all_commands[] = {ALL_COMMANDS(ADDRESS)};
const size_t all_commands_count = LENGTH_OF(all_commands);
