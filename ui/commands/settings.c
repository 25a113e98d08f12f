// usetop settings: what the settings file comes to, and what is wrong with it.
#include "ui/settings/settings.h"

#include "ui/options/command.h"
#include "ui/report/output.h"

static int run(const Options *, Error *error)
{
    Settings settings;
    Problems problems = {};
    if (!settings_load(&settings, SETTINGS_FOR_DASHBOARD, &problems, error)) {
        return COMMAND_FAILED;
    }
    Output output;
    output_open(&output, NULL, error);
    settings_append(&output.buffer, &settings);
    settings_free(&settings);
    const bool is_written = output_close(&output, error);
    const int status = problems.count > 0 ? 1 : 0;
    problems_report(&problems);
    return is_written ? status : COMMAND_FAILED;
}

const Command settings_command = {
    .name = "settings",
    .usage = "[--settings FILE]",
    .summary = "Print the settings in force, and name the file's bad lines.",
    .details = "The output is itself a settings file, with every key and its meaning. The exit "
               "status is 1 if a line is bad.",
    .groups = {&settings_options},
    .run = run,
};
