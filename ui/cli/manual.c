// usetop manual PAGE: the manual page with its generated parts renewed, for `make manual`.
#include "ui/cli/help.h"
#include "ui/report/output.h"

#include <stdio.h>
#include <stdlib.h>

static const char opening[] = ".\\\" generated: ";
static const char closing[] = ".\\\" end of generated";

static bool renew(FILE *page, Buffer *out, Error *error)
{
    bool is_valid = true;
    bool is_generated = false;
    char *text = NULL;
    size_t capacity = 0;
    while (is_valid && getline(&text, &capacity, page) > 0) {
        Span line = span_of(text);
        is_generated &= !span_starts_with(line, closing);
        if (!is_generated) {
            buffer_append_string(out, text);
        }
        if (span_take_prefix(&line, opening)) {
            is_valid = !is_generated && manual_write_part(out, span_trim(line));
            is_generated = true;
        }
    }
    free(text);
    return !is_generated || fail(error, "a generated part is unknown or has no end");
}

static int run(const Options *options, Error *error)
{
    const char *path = options->operands.items[0];
    FILE *page = fopen(path, "re");
    if (page == NULL) {
        fail(error, "cannot read %s: %m", path);
        return COMMAND_FAILED;
    }
    Output output;
    output_open(&output, NULL, error);
    const bool is_renewed = renew(page, &output.buffer, error);
    fclose(page);
    return output_close(&output, error) && is_renewed ? 0 : COMMAND_FAILED;
}

const Command manual_command = {
    .name = "manual",
    .usage = "PAGE",
    .summary = "Print the manual page with its generated parts renewed.",
    .operand = {"PAGE", ARGUMENT_FILE},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
    .is_hidden = true,
};
