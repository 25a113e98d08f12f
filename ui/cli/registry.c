#include "ui/cli/registry.h"

// In the order of --help and the manual.
// clang-format off
#define ALL_COMMANDS(COMMAND) \
    COMMAND(watch)       \
    COMMAND(check)       \
    COMMAND(record)      \
    COMMAND(compare)     \
    COMMAND(why)         \
    COMMAND(stat)        \
    COMMAND(profile)     \
    COMMAND(waits)       \
    COMMAND(leaks)       \
    COMMAND(thieves)     \
    COMMAND(timeline)    \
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

GroupList command_groups(const Command *command)
{
    GroupList list = {};
    size_t count = 0;
    for (; count < MAX_COMMAND_GROUPS && command->groups[count] != NULL; count++) {
        list.items[count] = command->groups[count];
    }
    list.items[count] = &help_options;
    return list;
}

const char *command_choice(size_t index)
{
    for (size_t each = 1; each < all_commands_count; each++) {
        if (!all_commands[each]->is_hidden && index-- == 0) {
            return all_commands[each]->name;
        }
    }
    return NULL;
}
