// Completions for zsh.
#include "ui/cli/help.h"

// For the inside of single quotes, in a specification of _arguments or _describe.
static void append_escaped(Buffer *out, Span text)
{
    for (size_t index = 0; index < text.length; index++) {
        const char byte = text.bytes[index];
        if (byte == '\'') {
            buffer_append_string(out, "'\\''");
        } else {
            buffer_append(out, "\\", strchr("[]:\\", byte) != NULL);
            buffer_append_byte(out, byte);
        }
    }
}

static void append_first_sentence(Buffer *out, const char *text)
{
    const char *end = strstr(text, ". ");
    Span sentence = {text, end != NULL ? (size_t)(end - text) : strlen(text)};
    sentence.length -= span_ends_with(sentence, ".");
    append_escaped(out, sentence);
}

static void append_argument(Buffer *out, const Argument *argument)
{
    static const char *const actions[] = {
        [ARGUMENT_PLAIN] = " ",   [ARGUMENT_FILE] = "_files", [ARGUMENT_DIRECTORY] = "_files -/",
        [ARGUMENT_PID] = "_pids", [ARGUMENT_USER] = "_users",
    };
    buffer_append_string(out, argument->is_optional ? "::" : ":");
    append_escaped(out, span_of(argument->name));
    buffer_append_string(out, argument->is_list ? ":_sequence " : ":");
    if (argument->choices == NULL) {
        buffer_append_string(out, actions[argument->kind]);
        return;
    }
    buffer_append_string(out, argument->is_list ? "compadd - " : "(");
    help_append_choices(out, argument->choices);
    buffer_append_string(out, argument->is_list ? "" : ")");
}

static void append_option(Buffer *out, const Option *option)
{
    const bool has_argument = option->argument.name != NULL;
    buffer_append_string(out, " \\\n            '*'");
    if (option->letter != 0) {
        buffer_printf(out, has_argument ? "{-%c+,--%s=}" : "{-%c,--%s}", option->letter,
                      option->name);
    } else {
        buffer_printf(out, has_argument ? "--%s=" : "--%s", option->name);
    }
    buffer_append_string(out, "'[");
    append_first_sentence(out, option->help);
    buffer_append_byte(out, ']');
    if (has_argument) {
        append_argument(out, &option->argument);
    }
    buffer_append_byte(out, '\'');
}

static void write_command(Buffer *out, const Command *command)
{
    if (command->name != NULL) {
        buffer_printf(out, "    %s)\n        shift words\n        ((CURRENT--))\n", command->name);
    } else {
        buffer_append_string(out, "    *)\n        ((CURRENT == 2)) && [[ $PREFIX != -* ]] &&\n"
                                  "            _describe command commands && return\n");
    }
    buffer_append_string(out, "        _arguments -s -S");
    help_each_option(out, command, append_option);
    if (command->operand.name != NULL) {
        buffer_append_string(out, " \\\n            '*");
        append_argument(out, &command->operand);
        buffer_append_byte(out, '\'');
    }
    buffer_append_string(out, "\n        ;;\n");
}

void zsh_completions_write(Buffer *out)
{
    buffer_append_string(out, "_usetop() {\n    local -a commands=(\n");
    for (size_t index = 1; index < all_commands_count; index++) {
        if (!all_commands[index]->is_hidden) {
            buffer_printf(out, "        '%s:", all_commands[index]->name);
            append_first_sentence(out, all_commands[index]->summary);
            buffer_append_string(out, "'\n");
        }
    }
    buffer_append_string(out, "    )\n    local command=\n"
                              "    ((CURRENT > 2)) && command=$words[2]\n"
                              "    case $command in\n");
    for (size_t index = 1; index < all_commands_count; index++) {
        if (!all_commands[index]->is_hidden) {
            write_command(out, all_commands[index]);
        }
    }
    write_command(out, all_commands[0]);
    buffer_append_string(out, "    esac\n}\n\ncompdef _usetop usetop\n");
}
