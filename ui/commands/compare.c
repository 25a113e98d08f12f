// usetop compare: what differs between two periods.
#include "history/archive.h"
#include "ui/compare/comparison.h"
#include "ui/options/command.h"
#include "ui/report/formats.h"
#include "ui/report/output_options.h"
#include "ui/report/text/text.h"

enum { USUAL_TEXT_ROWS = 10 };

static bool print_comparison(const Options *options, const Side sides[2], Error *error)
{
    Output output;
    if (!output_open(&output, options->output_path, error)) {
        return false;
    }
    const bool keeps_all = options->shows_idle_devices;
    const bool is_json = options->format == &json_format;
    const size_t usual_limit = keeps_all || is_json ? SIZE_MAX : USUAL_TEXT_ROWS;
    const size_t limit = options->top > 0 ? options->top : usual_limit;
    Comparison comparison = comparison_of(sides, keeps_all);
    if (is_json) {
        comparison_append_json(&output.buffer, &comparison, limit);
    } else {
        comparison_append_text(&output.buffer, &comparison, limit, text_width(options, &output));
    }
    comparison_free(&comparison);
    return output_close(&output, error);
}

static int run(const Options *options, Error *error)
{
    const char *const *operands = options->operands.items;
    Side sides[] = {{"A"}, {"B"}};
    const bool is_done = side_open(&sides[0], operands[0], NULL, error) &&
                         side_open(&sides[1], operands[1], &sides[0], error) &&
                         side_read(&sides[0], error) && side_read(&sides[1], error) &&
                         print_comparison(options, sides, error);
    side_close(&sides[0]);
    side_close(&sides[1]);
    return is_done ? 0 : COMMAND_FAILED;
}

// clang-format off
static const Option printing[] = {
    {0, "top", {"N"}, "The first N of each list: in text, 10 by default.", option_top},
    {0, "all", .help = "List what hardly changed too.", SETS(shows_idle_devices)},
    {0, "format", {"FORMAT", .choices = text_or_json_choice, .lists_choices = true},
     "How to print; text by default.", option_text_or_json},
    {0, "output", {"FILE", ARGUMENT_FILE},
     "Write to FILE in place of standard output.", option_output},
    {'w', "width", {"WIDTH", .is_optional = true},
     "Fit text into WIDTH columns; without one, cut nothing.", option_width},
};
// clang-format on

static const OptionGroup printing_options = {"Output", OPTIONS(printing)};

const Command compare_command = {
    "compare",
    .usage = "A B",
    .summary = "Show what changed most between two recorded periods.",
    .details =
        "A and B are each PATH[@FROM..TO], with times as for --from and --to; either end can "
        "be left out, and a lone time such as yesterday is all that it covers. Without a "
        "PATH, A reads " SYSTEM_ARCHIVE " and B reads what A does: usetop compare "
        "@yesterday @today. Programs are matched by name.",
    .groups = {&printing_options},
    .operand = {"A or B", ARGUMENT_FILE},
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
