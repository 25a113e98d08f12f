// usetop completions: the script with which a shell completes usetop's words.
#include "ui/cli/help.h"
#include "ui/options/values.h"
#include "ui/report/output.h"

static const struct {
    const char *name;
    void (*write)(Buffer *out);
} shells[] = {
    {"bash", bash_completions_write},
    {"zsh", zsh_completions_write},
};

static const char *shell_choice(size_t index)
{
    return index < LENGTH_OF(shells) ? shells[index].name : NULL;
}

static int run(const Options *options, Error *error)
{
    size_t index = 0;
    if (!parse_choice(span_of(options->operands.items[0]), "shell", shell_choice, &index, error)) {
        return COMMAND_FAILED;
    }
    Output output;
    output_open(&output, NULL, error);
    shells[index].write(&output.buffer);
    return output_close(&output, error) ? 0 : COMMAND_FAILED;
}

const Command completions_command = {
    .name = "completions",
    .usage = "bash|zsh",
    .summary = "Print the completion script for a shell.",
    .details = "An installed usetop is completed already. Otherwise, put this in the shell's "
               "start-up file: eval \"$(usetop completions bash)\"",
    .operand = {"SHELL", .choices = shell_choice},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
