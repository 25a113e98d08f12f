// How an option is declared. The parser, --help, the manual and the completions all walk these.
#pragma once

#include "ui/options/options.h"

// The valid words of a kind, one for each index from 0, and then NULL.
typedef const char *(*Choices)(size_t index);

// What a shell offers for an argument that has no choices.
typedef enum ArgumentKind {
    ARGUMENT_PLAIN,
    ARGUMENT_FILE,
    ARGUMENT_DIRECTORY,
    ARGUMENT_PID,
    ARGUMENT_USER,
} ArgumentKind;

typedef struct Argument {
    const char *name; // "SECS"; NULL where there is no argument
    ArgumentKind kind;
    Choices choices;
    bool lists_choices; // they are few, so the help names them
    bool is_list;       // several, between commas
    bool is_optional;   // a separate word counts as the argument only if it is a number
} Argument;

typedef struct Option {
    char letter; // 0 for none
    const char *name;
    Argument argument;
    const char *help;
    // `argument` is NULL where there is none, and lives as long as the program. The parser puts
    // the option's name before the error's message.
    bool (*parse)(Options *options, const char *argument, Error *error);
    // In place of `parse`, for a switch: SETS(member of Options).
    size_t flag_offset;
} Option;

#define SETS(member) .flag_offset = offsetof(Options, member)

// Options that belong together. A command lists the groups that it takes.
typedef struct OptionGroup {
    const char *title;
    const Option *options;
    size_t count;
    // Optional: checks that need the whole command line.
    bool (*finish)(Options *options, Error *error);
} OptionGroup;

#define OPTIONS(array) .options = (array), .count = LENGTH_OF(array)

// `groups` ends with NULL. `words[0]` is the command's name, and is skipped.
bool options_parse(Options *options, const OptionGroup *const groups[], int count, char *words[],
                   Error *error);
