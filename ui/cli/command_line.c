#include "ui/cli/command_line.h"

#include "control/delay_accounting.h"
#include "history/recognition.h"
#include "ui/cli/help.h"
#include "ui/options/values.h"
#include "ui/report/output.h"

#include <ctype.h>

static const Command *command_named(const char *name, Error *error)
{
    Nearest nearest = nearest_to(span_of(name));
    for (size_t index = 1; index < all_commands_count; index++) {
        const Command *command = all_commands[index];
        if (strcmp(name, command->name) == 0) {
            return command;
        }
        if (!command->is_hidden) {
            nearest_offer(&nearest, command->name, "%s", command->name);
        }
    }
    nearest_offer(&nearest, "help", "--help");
    nearest_offer(&nearest, "version", "--version");
    fail_unknown(error, "command", span_of(name), &nearest);
    return NULL;
}

static bool is_command(const char *word)
{
    for (size_t index = 0; command_choice(index) != NULL; index++) {
        if (strcmp(word, command_choice(index)) == 0) {
            return true;
        }
    }
    return false;
}

static bool check_operands(const Command *command, Options *options, Error *error)
{
    if (!command->takes_program) {
        for (char *const *word = options->program; word != NULL && *word != NULL; word++) {
            ARRAY_PUSH(&options->operands, *word);
        }
        options->program = NULL;
    } else if (options->program != NULL && options->program[0] == NULL) {
        return fail(error, "a command must follow --");
    }
    if (command->name == NULL && options->operands.count > 0 &&
        is_command(options->operands.items[0])) {
        return fail(error, "the command comes before its options: usetop %s ...",
                    options->operands.items[0]);
    }
    if (options->operands.count > command->max_operands) {
        return fail(error, "unexpected argument '%.*s'",
                    SHOWN(span_of(options->operands.items[command->max_operands])));
    }
    return options->operands.count >= command->min_operands ||
           fail(error, "%s is missing: usetop %s %s", command->operand.name, command->name,
                command->usage);
}

static int print_about(const Command *command, const Options *options, Error *error)
{
    Output output;
    output_open(&output, NULL, error);
    if (options->wants_help) {
        help_write(&output.buffer, command);
    } else {
        buffer_append_string(&output.buffer, "usetop " PACKAGE_VERSION "\n");
    }
    return output_close(&output, error) ? 0 : COMMAND_FAILED;
}

// Before any work is done, and whatever the command would print.
static bool check_outputs(const Command *command, const Options *options, Error *error)
{
    const bool is_recording = command->writes_recording && !options->wants_help;
    return (is_recording || standard_output_spares_recordings(error)) &&
           (is_standard_stream(options->output_path) ||
            spares_recordings(options->output_path, error));
}

static int run(const Command *command, Options *options, int count, char *words[], Error *error)
{
    const GroupList groups = command_groups(command);
    if (!options_parse(options, groups.items, count, words, error) ||
        !check_outputs(command, options, error)) {
        return COMMAND_FAILED;
    }
    if (options->wants_help || options->wants_version) {
        return print_about(command, options, error);
    }
    if (!check_operands(command, options, error) ||
        (options->wants_delay_accounting && !delay_accounting_switch_on(error))) {
        return COMMAND_FAILED;
    }
    return command->run(options, error);
}

int command_line_run(int count, char *words[])
{
    Error error = {};
    const bool is_named = count > 1 && isalpha((unsigned char)words[1][0]);
    const Command *command = is_named ? command_named(words[1], &error) : all_commands[0];
    if (command == NULL) {
        complain("%s", error.message);
        return 1;
    }
    Options options = options_default();
    const int status = run(command, &options, count - is_named, words + is_named, &error);
    options_free(&options);
    if (status != COMMAND_FAILED) {
        return status;
    }
    complain("%s", error.message);
    if (error.exit_status != 0) {
        return error.exit_status;
    }
    return command->error_status != 0 ? command->error_status : 1;
}
