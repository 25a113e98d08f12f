#include "ui/probes/choices.h"

#include "ui/options/values.h"
#include "ui/probes/runner.h"

static const double shortest_seconds = 0.01;
static const double longest_seconds = 366 * 86400;

static ProbeChoices choices = {.seconds = INFINITY};

const ProbeChoices *probe_choices(void)
{
    return &choices;
}

static bool option_seconds(Options *, const char *argument, Error *error)
{
    return parse_seconds(argument, shortest_seconds, longest_seconds, &choices.seconds, error);
}

static bool check_target(Options *options, Error *error)
{
    if (options->pids.count > 0 && options->program != NULL) {
        return fail(error, "give either -p PID or -- COMMAND, not both");
    }
    return options->pids.count <= 1 ||
           fail(error, "-p takes one process here; its children are included");
}

static const Option target[] = {
    {'t',
     "time",
     {"SECS"},
     "Stop after this long; otherwise at Ctrl-C or the target's exit.",
     option_seconds},
    {'p',
     "pid",
     {"PID", ARGUMENT_PID},
     "This process with its threads and children, or one thread by its id.",
     option_pids},
};

const OptionGroup probe_target_options = {"Target", OPTIONS(target), check_target};

static const char *const format_names[] = {
    [PROBE_TEXT] = "text", [PROBE_JSON] = "json",   [PROBE_FOLDED] = "folded",
    [PROBE_SVG] = "svg",   [PROBE_TRACE] = "trace",
};

static const char *stack_format_choice(size_t index)
{
    return index <= PROBE_SVG ? format_names[index] : NULL;
}

static const char *table_format_choice(size_t index)
{
    return index <= PROBE_JSON ? format_names[index] : NULL;
}

static const char *timeline_format_choice(size_t index)
{
    static const ProbeFormat formats[] = {PROBE_TEXT, PROBE_JSON, PROBE_SVG, PROBE_TRACE};
    return index < LENGTH_OF(formats) ? format_names[formats[index]] : NULL;
}

static bool choose_format(const char *argument, Choices formats, Error *error)
{
    size_t index = 0;
    if (!parse_choice(span_of(argument), "format", formats, &index, error)) {
        return false;
    }
    for (choices.format = PROBE_TEXT; format_names[choices.format] != formats(index);) {
        choices.format++;
    }
    return true;
}

static bool option_table_format(Options *, const char *argument, Error *error)
{
    return choose_format(argument, table_format_choice, error);
}

static bool option_stack_format(Options *, const char *argument, Error *error)
{
    return choose_format(argument, stack_format_choice, error);
}

static bool option_timeline_format(Options *, const char *argument, Error *error)
{
    return choose_format(argument, timeline_format_choice, error);
}

// clang-format off
#define OUTPUT_OPTIONS \
    {0, "output", {"FILE", ARGUMENT_FILE}, \
     "Write to FILE. Otherwise the report goes to standard output, or to standard error if " \
     "usetop runs a command.", option_output}, \
    {'w', "width", {"WIDTH", .is_optional = true}, \
     "Fit text into WIDTH columns; without one, cut nothing.", option_width}, \
    {0, "top", {"N"}, "Only the first N rows.", option_top}
// clang-format on

static const Option table_output[] = {
    {0,
     "format",
     {"FORMAT", .choices = table_format_choice, .lists_choices = true},
     "How to print; text by default.",
     option_table_format},
    OUTPUT_OPTIONS,
};

static const Option stack_output[] = {
    {0,
     "format",
     {"FORMAT", .choices = stack_format_choice, .lists_choices = true},
     "How to print; text by default. svg is a flame graph, and folded has a stack on each line.",
     option_stack_format},
    OUTPUT_OPTIONS,
};

static const Option timeline_output[] = {
    {0,
     "format",
     {"FORMAT", .choices = timeline_format_choice, .lists_choices = true},
     "How to print; text by default. svg is a page with zoom, and trace is JSON for Perfetto.",
     option_timeline_format},
    OUTPUT_OPTIONS,
};

const OptionGroup timeline_output_options = {"Output", OPTIONS(timeline_output)};
const OptionGroup probe_output_options = {"Output", OPTIONS(table_output)};
const OptionGroup stack_output_options = {"Output", OPTIONS(stack_output)};
const OptionGroup unranked_output_options = {"Output", table_output, LENGTH_OF(table_output) - 1};
