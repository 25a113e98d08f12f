#include "ui/cli/help.h"

#include "ui/views/paragraph.h"

enum { HELP_COLUMNS = 80, OPTION_COLUMNS = 26, COMMAND_COLUMNS = 16 };

void help_append_usage(Buffer *out, const Command *command)
{
    buffer_append_string(out, "usetop ");
    if (command->name != NULL) {
        buffer_printf(out, "%s ", command->name);
    }
    buffer_append_string(out, command->usage);
}

void help_append_argument(Buffer *out, const Argument *argument)
{
    if (argument->name != NULL) {
        buffer_printf(out, argument->is_optional ? " [%s%s]" : " %s%s", argument->name,
                      argument->is_list ? ",..." : "");
    }
}

void help_append_description(Buffer *out, const Option *option)
{
    buffer_append_string(out, option->help);
    if (option->argument.lists_choices) {
        for (size_t index = 0; option->argument.choices(index) != NULL; index++) {
            buffer_printf(out, "%s %s", index == 0 ? " One of:" : ",",
                          option->argument.choices(index));
        }
        buffer_append_byte(out, '.');
    }
}

static void write_option(Buffer *out, const Option *option)
{
    const size_t start = out->length;
    if (option->letter != 0) {
        buffer_printf(out, "  -%c, --%s", option->letter, option->name);
    } else {
        buffer_printf(out, "      --%s", option->name);
    }
    help_append_argument(out, &option->argument);
    size_t used = out->length - start;
    if (used + 2 > OPTION_COLUMNS) {
        buffer_append_byte(out, '\n');
        used = 0;
    }
    buffer_append_repeated(out, ' ', OPTION_COLUMNS - used);

    Buffer description = {};
    help_append_description(&description, option);
    paragraph_append(out, buffer_string(&description), OPTION_COLUMNS, HELP_COLUMNS);
    buffer_free(&description);
}

static void write_commands(Buffer *out)
{
    buffer_append_string(out, "\nCommands (each has its own --help):\n");
    for (size_t index = 1; index < all_commands_count; index++) {
        const Command *command = all_commands[index];
        if (!command->is_hidden) {
            buffer_printf(out, "  %-*s", COMMAND_COLUMNS - 2, command->name);
            paragraph_append(out, command->summary, COMMAND_COLUMNS, HELP_COLUMNS);
        }
    }
}

void help_write(Buffer *out, const Command *command)
{
    buffer_append_string(out, "Usage: ");
    help_append_usage(out, command);
    buffer_append_string(out, command->name == NULL ? "\n       usetop COMMAND ...\n\n" : "\n\n");
    paragraph_append(out, command->summary, 0, HELP_COLUMNS);
    if (command->details != NULL) {
        buffer_append_byte(out, '\n');
        paragraph_append(out, command->details, 0, HELP_COLUMNS);
    }
    if (command->name == NULL) {
        write_commands(out);
    }
    const GroupList groups = command_groups(command);
    for (const OptionGroup *const *group = groups.items; *group != NULL; group++) {
        buffer_printf(out, "\n%s:\n", (*group)->title);
        for (size_t index = 0; index < (*group)->count; index++) {
            write_option(out, &(*group)->options[index]);
        }
    }
}

void help_each_option(Buffer *out, const Command *command,
                      void (*visit)(Buffer *out, const Option *option))
{
    const GroupList groups = command_groups(command);
    for (const OptionGroup *const *group = groups.items; *group != NULL; group++) {
        for (size_t index = 0; index < (*group)->count; index++) {
            visit(out, &(*group)->options[index]);
        }
    }
}

void help_append_choices(Buffer *out, Choices choices)
{
    for (size_t index = 0; choices(index) != NULL; index++) {
        buffer_printf(out, index == 0 ? "%s" : " %s", choices(index));
    }
}
