// Completions for bash. They need no bash-completion package.
#include "ui/cli/help.h"

static const char helpers[] =
    "# Offers the words of $1; with a second argument, after the last comma.\n"
    "_usetop_words() {\n"
    "    local done=\n"
    "    [[ ${2-} && $current == *,* ]] && done=${current%,*},\n"
    "    [[ $previous == @(-o|--sort) && $current == [-+]* ]] && done=${current:0:1}\n"
    "    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY \\\n"
    "        < <(compgen -P \"$done\" -W \"$1\" -- \"${current#\"$done\"}\")\n"
    "}\n\n"
    "_usetop_paths() {\n"
    "    compopt -o filenames 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(compgen \"$1\" -- \"$current\")\n"
    "}\n\n"
    "_usetop_pids() {\n"
    "    local pids=(/proc/[0-9]*)\n"
    "    _usetop_words \"${pids[*]#/proc/}\" list\n"
    "}\n\n";

// bash makes a word of the = in --format=json.
static const char opening[] =
    "_usetop() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=\n"
    "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ $current == = ]] && current=\n"
    "    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}\n"
    "    COMPREPLY=()\n"
    "    case $command in\n";

static void append_action(Buffer *out, const Argument *argument)
{
    static const char *const actions[] = {
        [ARGUMENT_PLAIN] = ":",
        [ARGUMENT_FILE] = "_usetop_paths -f",
        [ARGUMENT_DIRECTORY] = "_usetop_paths -d",
        [ARGUMENT_PID] = "_usetop_pids",
        [ARGUMENT_USER] = "_usetop_words \"$(compgen -u)\"",
    };
    if (argument->choices == NULL) {
        buffer_append_string(out, actions[argument->kind]);
        return;
    }
    buffer_append_string(out, "_usetop_words '");
    help_append_choices(out, argument->choices);
    buffer_append_string(out, argument->is_list ? "' list" : "'");
}

static void append_argument_case(Buffer *out, const Option *option)
{
    if (option->argument.name == NULL || option->argument.is_optional) {
        return;
    }
    buffer_append_string(out, "        ");
    if (option->letter != 0) {
        buffer_printf(out, "-%c | ", option->letter);
    }
    buffer_printf(out, "--%s) ", option->name);
    append_action(out, &option->argument);
    buffer_append_string(out, " ;;\n");
}

static void append_long_name(Buffer *out, const Option *option)
{
    buffer_printf(out, " --%s", option->name);
}

static void write_command(Buffer *out, const Command *command)
{
    buffer_printf(out, "    %s)\n        case $previous in\n",
                  command->name != NULL ? command->name : "*");
    help_each_option(out, command, append_argument_case);
    buffer_append_string(out, "        *)\n"
                              "            if [[ $current == -* ]]; then\n"
                              "                _usetop_words '");
    help_each_option(out, command, append_long_name);
    if (command->name != NULL) {
        buffer_append_string(out, "'\n            else\n                ");
        append_action(out, &command->operand);
    } else {
        buffer_append_string(out,
                             "'\n            elif ((COMP_CWORD == 1)); then\n                ");
        append_action(out, &(Argument){.choices = command_choice});
    }
    buffer_append_string(out, "\n            fi\n            ;;\n        esac\n        ;;\n");
}

void bash_completions_write(Buffer *out)
{
    buffer_append_string(out, helpers);
    buffer_append_string(out, opening);
    for (size_t index = 1; index < all_commands_count; index++) {
        if (!all_commands[index]->is_hidden) {
            write_command(out, all_commands[index]);
        }
    }
    write_command(out, all_commands[0]);
    buffer_append_string(out, "    esac\n    return 0\n}\n\ncomplete -F _usetop usetop\n");
}
