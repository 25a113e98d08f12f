// The options that say how and where a report is written.
#pragma once

#include "ui/options/option.h"

extern const OptionGroup output_options; // --format --output -w

// For a command that declares one of these with its own help.
bool option_width(Options *options, const char *argument, Error *error);
bool option_output(Options *options, const char *argument, Error *error);
// A --format for what is not a sample, and its choices.
bool option_text_or_json(Options *options, const char *argument, Error *error);
const char *text_or_json_choice(size_t index);
