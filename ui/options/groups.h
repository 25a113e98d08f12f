// The groups of options that commands share.
#pragma once

#include "ui/options/option.h"

extern const OptionGroup pace_options;   // -d -n
extern const OptionGroup source_options; // --sysroot --task-reader --delay-accounting
extern const OptionGroup replay_options; // --replay --from --to --follow
extern const OptionGroup row_options;    // -H -i -c -p -u -o --top --all
extern const OptionGroup table_options;  // --tables --fields
extern const OptionGroup help_options;   // -h -V; every command has them without saying so

// For a command that declares one of these with its own help, or takes it as an operand.
bool option_interval(Options *options, const char *argument, Error *error);
bool option_count(Options *options, const char *argument, Error *error);
bool option_pids(Options *options, const char *argument, Error *error);
bool option_filter(Options *options, const char *argument, Error *error);
bool option_tables(Options *options, const char *argument, Error *error);
// As -o takes it.
bool parse_order(const char *text, Order *order, Error *error);
bool option_top(Options *options, const char *argument, Error *error);
