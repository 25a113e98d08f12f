#include "ui/report/output_options.h"

#include "ui/options/values.h"
#include "ui/report/formats.h"

enum { MAX_WIDTH = 1 << 20 };

static bool option_format(Options *options, const char *argument, Error *error)
{
    size_t index = 0;
    if (!parse_choice(span_of(argument), "format", format_choice, &index, error)) {
        return false;
    }
    options->format = all_formats[index];
    return true;
}

// They are the first two formats.
const char *text_or_json_choice(size_t index)
{
    return index < 2 ? format_choice(index) : NULL;
}

bool option_text_or_json(Options *options, const char *argument, Error *error)
{
    size_t index = 0;
    return parse_choice(span_of(argument), "format", text_or_json_choice, &index, error) &&
           option_format(options, argument, error);
}

bool option_output(Options *options, const char *argument, Error *error)
{
    options->output_path = argument;
    return *argument != '\0' || fail(error, "no file is given");
}

bool option_width(Options *options, const char *argument, Error *error)
{
    uint64_t width = SIZE_MAX;
    if (argument != NULL && !parse_integer(span_of(argument), 1, MAX_WIDTH, &width, error)) {
        return false;
    }
    options->width = (size_t)width;
    return true;
}

// clang-format off
static const Option output[] = {
    {0, "format", {"FORMAT", .choices = format_choice, .lists_choices = true},
     "How to print; text by default.", option_format},
    {0, "output", {"FILE", ARGUMENT_FILE},
     "Write to FILE in place of standard output.", option_output},
    {'w', "width", {"WIDTH", .is_optional = true},
     "Fit text into WIDTH columns; without one, print every usual column and cut nothing.",
     option_width},
};
// clang-format on

const OptionGroup output_options = {"Output", OPTIONS(output)};
