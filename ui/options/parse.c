#include "ui/options/option.h"
#include "ui/options/values.h"

#include <getopt.h>
#include <stdlib.h>

enum { CODE_OPERAND = 1, CODE_FIRST_LONG = 256 };

// The declarations as getopt_long takes them.
typedef struct OptionParser {
    ARRAY_OF(const Option *) declared;
    ARRAY_OF(struct option) names;
    Buffer letters;
} OptionParser;

static void declare(OptionParser *parser, const Option *option)
{
    int need = no_argument;
    const char *colons = "";
    if (option->argument.name != NULL) {
        need = option->argument.is_optional ? optional_argument : required_argument;
        colons = option->argument.is_optional ? "::" : ":";
    }
    const int code = CODE_FIRST_LONG + (int)parser->declared.count;
    ARRAY_PUSH(&parser->declared, option);
    ARRAY_PUSH(&parser->names, (struct option){option->name, need, NULL, code});
    if (option->letter != 0) {
        buffer_printf(&parser->letters, "%c%s", option->letter, colons);
    }
}

static OptionParser parser_for(const OptionGroup *const groups[])
{
    OptionParser parser = {};
    // Operands come in their place, and a missing argument is told from an unknown option.
    buffer_append_string(&parser.letters, "-:");
    for (; *groups != NULL; groups++) {
        for (size_t index = 0; index < (*groups)->count; index++) {
            declare(&parser, &(*groups)->options[index]);
        }
    }
    ARRAY_PUSH(&parser.names, (struct option){});
    return parser;
}

static const Option *option_with_code(const OptionParser *parser, int code)
{
    for (size_t index = 0; code != 0 && index < parser->declared.count; index++) {
        const Option *option = parser->declared.items[index];
        if (code == option->letter || code == parser->names.items[index].val) {
            return option;
        }
    }
    return NULL;
}

static bool fail_unknown_option(const OptionParser *parser, const char *word, Error *error)
{
    const bool is_long = word[1] == '-';
    const Span typed = {word, strcspn(word, "=")};
    // "-json" and "-format" are more likely long options with one dash than unknown letters.
    const Span name = {word + 1 + is_long, typed.length - 1 - is_long};
    Nearest nearest = nearest_to(name);
    for (size_t index = 0; index < parser->declared.count; index++) {
        const Option *option = parser->declared.items[index];
        if (is_long || name.length > 2) {
            nearest_offer(&nearest, option->name, "--%s", option->name);
        } else if (option->letter != 0) {
            nearest_offer(&nearest, (char[]){option->letter, 0}, "-%c", option->letter);
        }
    }
    if (name.length <= 2 && nearest.distance > 0 && !is_long) {
        return fail(error, "unknown option '%.*s'; --help lists the options", SHOWN(typed));
    }
    return fail_unknown(error, "option", typed, &nearest);
}

static bool fail_option(const OptionParser *parser, int code, const char *word, Error *error)
{
    const Option *option = option_with_code(parser, optopt);
    if (option == NULL) {
        return fail_unknown_option(parser, word, error);
    }
    return code == ':' ? fail(error, "%s needs an argument: %s", word, option->argument.name)
                       : fail(error, "--%s takes no argument", option->name);
}

static bool apply(const Option *option, bool is_long, const char *argument, Options *options,
                  Error *error)
{
    if (option->parse == NULL) {
        *(bool *)((char *)options + option->flag_offset) = true;
        return true;
    }
    Error cause;
    if (option->parse(options, argument, &cause)) {
        return true;
    }
    return is_long ? fail(error, "--%s: %s", option->name, cause.message)
                   : fail(error, "-%c: %s", option->letter, cause.message);
}

static bool is_digits(const char *word)
{
    return word != NULL && *word != '\0' && word[strspn(word, "0123456789")] == '\0';
}

static bool parse_words(OptionParser *parser, Options *options, int count, char *words[],
                        Error *error)
{
    opterr = 0;
    for (;;) {
        const char *word = words[optind];
        const int code =
            getopt_long(count, words, buffer_string(&parser->letters), parser->names.items, NULL);
        if (code == -1) {
            options->program = word != NULL ? &words[optind] : NULL;
            return true;
        }
        if (code == CODE_OPERAND) {
            ARRAY_PUSH(&options->operands, optarg);
            continue;
        }
        const Option *option = option_with_code(parser, code);
        if (option == NULL) {
            return fail_option(parser, code, word, error);
        }
        const char *argument = optarg;
        if (option->argument.is_optional && argument == NULL && is_digits(words[optind])) {
            argument = words[optind++];
        }
        if (!apply(option, code >= CODE_FIRST_LONG, argument, options, error)) {
            return false;
        }
    }
}

bool options_parse(Options *options, const OptionGroup *const groups[], int count, char *words[],
                   Error *error)
{
    OptionParser parser = parser_for(groups);
    bool is_valid = parse_words(&parser, options, count, words, error);
    free(parser.declared.items);
    free(parser.names.items);
    buffer_free(&parser.letters);
    for (; is_valid && !options->wants_help && *groups != NULL; groups++) {
        is_valid = (*groups)->finish == NULL || (*groups)->finish(options, error);
    }
    return is_valid;
}
