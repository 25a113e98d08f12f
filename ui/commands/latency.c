// usetop latency: how long events take, as percentiles and histograms.
#include "collectors/probes/latency/latency.h"
#include "tables/probes/latency.h"
#include "ui/options/values.h"
#include "ui/probes/runner.h"
#include "ui/views/histogram.h"
#include "ui/views/latency.h"
#include "ui/views/paragraph.h"

#include <stdlib.h>

enum { USUAL_ROWS = 20, USUAL_SLOWEST = 10, MOST_ARGUMENTS = 12 };

static LatencySettings settings;
static int kinds_named;

static void append_own_histogram(ProbePage *page, const Layout *, const Reading *row)
{
    histogram_append(page->out, row, &latency_histogram, page->width);
    buffer_append_byte(page->out, '\n');
}

static void write_text(ProbePage *page)
{
    const Reading *total = sample_only(page->sample, &latency_total_table);
    Buffer summary = {};
    latency_append_summary(&summary, total, settings.kind);
    paragraph_append(page->out, buffer_string(&summary), 0, page->width);
    buffer_free(&summary);
    for (size_t index = 0; index < page->report->sections.count; index++) {
        latency_drop_idle_fields(&page->report->sections.items[index].fields, &settings);
    }
    // The disks of a machine are too unlike for one histogram.
    const bool is_apart = page->report->options->shows_threads || settings.kind == LATENCY_OF_DISKS;
    if (!is_apart && reading_number(total, &latency_total_count) > 0) {
        buffer_append_byte(page->out, '\n');
        histogram_append(page->out, total, &latency_total_histogram, page->width);
    }
    page_append_table_with(page, &latency_table, is_apart ? append_own_histogram : NULL);
    while (span_ends_with(buffer_span(page->out), "\n\n")) {
        page->out->length--;
    }
    page_append_table(page, &slow_event_table);
}

static char *make_title(void)
{
    switch (settings.kind) {
    case LATENCY_OF_MARKERS:
        return format_string("%s to %s", settings.names[EDGE_START], settings.names[EDGE_END]);
    case LATENCY_OF_FUNCTION:
        return format_string("Calls to %s", settings.names[EDGE_START]);
    default:
        return copy_string(settings.kind == LATENCY_OF_DISKS ? DISK_LATENCY_TITLE
                                                             : RUN_QUEUE_TITLE);
    }
}

static int run(const Options *options, Error *error)
{
    char *title = make_title();
    const ProbeCommand command = {
        .probe = &latency_probe,
        .settings = &settings,
        .title = title,
        .needs_target = latency_is_of_pairs(&settings) && settings.file == NULL,
        .tables = table_bit(&latency_total_table) | table_bit(&latency_table) |
                  (settings.slowest > 0 ? table_bit(&slow_event_table) : 0),
        .ranked = table_bit(&latency_table),
        .usual_top = USUAL_ROWS,
        .write_text = write_text,
    };
    const int status = probe_command_run(&command, options, error);
    free(title);
    return status;
}

static bool choose_kind(LatencyKind kind, const char *name)
{
    settings.kind = kind;
    settings.names[EDGE_START] = settings.names[EDGE_END] = name;
    kinds_named++;
    return true;
}

static bool option_function(Options *, const char *argument, Error *)
{
    return choose_kind(LATENCY_OF_FUNCTION, argument);
}

static bool option_disk(Options *, const char *argument, Error *)
{
    return choose_kind(LATENCY_OF_DISKS, argument);
}

static bool option_run_queue(Options *, const char *argument, Error *)
{
    return choose_kind(LATENCY_OF_RUN_QUEUE, argument);
}

static bool option_file(Options *, const char *argument, Error *)
{
    settings.file = argument;
    return true;
}

// "2", or "arg2" as usetop markers writes it, or "$arg2" as SystemTap does.
static bool parse_argument_number(Span word, uint8_t *number, Error *error)
{
    span_take_prefix(&word, "$");
    span_take_prefix(&word, "arg");
    uint64_t parsed = 0;
    const bool is_valid = parse_integer(word, 1, MOST_ARGUMENTS, &parsed, error);
    *number = (uint8_t)parsed;
    return is_valid;
}

// "A" or "A:B". Without B, `second` is left alone.
static bool parse_argument_pair(Span item, uint8_t *first, uint8_t *second, Error *error)
{
    Span word = item;
    span_take_until(&item, ':', &word);
    return parse_argument_number(word, first, error) &&
           (item.length == 0 || parse_argument_number(item, second, error));
}

static bool option_match(Options *, const char *argument, Error *error)
{
    static size_t count;
    for (Span rest = span_of(argument), item; take_list_item(&rest, &item); count++) {
        if (count == MOST_MATCHED) {
            return fail(error, "at most %d arguments can be matched", MOST_MATCHED);
        }
        uint8_t *numbers = settings.matched[count];
        if (!parse_argument_pair(item, &numbers[EDGE_START], &numbers[EDGE_END], error)) {
            return false;
        }
        numbers[EDGE_END] = numbers[numbers[EDGE_END] != 0 ? EDGE_END : EDGE_START];
    }
    return count > 0 || fail(error, "name an argument by its number");
}

static bool option_text(Options *, const char *argument, Error *error)
{
    static size_t count;
    for (Span rest = span_of(argument), item; take_list_item(&rest, &item); count++) {
        if (count == MOST_TEXTS) {
            return fail(error, "at most %d texts can be shown", MOST_TEXTS);
        }
        if (!parse_argument_pair(item, &settings.texts[count].address,
                                 &settings.texts[count].length, error)) {
            return false;
        }
    }
    return count > 0 || fail(error, "name an argument by its number");
}

static bool option_slowest(Options *, const char *argument, Error *error)
{
    settings.slowest = USUAL_SLOWEST;
    return argument == NULL ||
           parse_integer(span_of(argument), 1, MOST_SLOWEST, &settings.slowest, error);
}

static bool option_any_thread(Options *, const char *, Error *)
{
    settings.crosses_threads = true;
    return true;
}

static bool option_no_children(Options *, const char *, Error *)
{
    settings.leaves_children = true;
    return true;
}

static bool option_no_throw(Options *, const char *, Error *)
{
    return true;
}

static bool check_together(Error *error)
{
    const bool has_matches = settings.matched[0][EDGE_START] != 0;
    const bool has_texts = settings.texts[0].address != 0;
    if (has_matches && settings.kind != LATENCY_OF_MARKERS) {
        return fail(error, "--match is only for markers");
    }
    if (settings.crosses_threads && !has_matches) {
        return fail(error, "--any-thread needs --match, to tell which end belongs to which start");
    }
    return latency_is_of_pairs(&settings) ||
           !(has_texts || settings.file != NULL || settings.leaves_children) ||
           fail(error, "--text, --file and --no-children are only for markers and functions");
}

static bool finish_options(Options *options, Error *error)
{
    const Words *markers = &options->operands;
    if (kinds_named + (markers->count > 0) != 1 ||
        (kinds_named == 0 && markers->count < EDGE_COUNT)) {
        return fail(error, "name one thing to time: two markers (START END), --function NAME, "
                           "--disk or --run-queue");
    }
    if (kinds_named == 0) {
        memcpy(settings.names, markers->items, sizeof settings.names);
    }
    if (!check_together(error)) {
        return false;
    }
    settings.command = options->program != NULL ? options->program[0] : NULL;
    if (settings.slowest == 0 && settings.texts[0].address != 0) {
        settings.slowest = USUAL_SLOWEST;
    }
    return true;
}

// clang-format off
static const Option timing[] = {
    {0, "function", {"NAME"}, "Time a function from entry to return.", option_function},
    {0, "disk", .help = "Time each disk's requests from issue to completion.", .parse = option_disk},
    {0, "run-queue", .help = "Time how long runnable threads wait for a CPU.", .parse = option_run_queue},
    {'H', "threads", .help = "Draw a histogram for each thread.", SETS(shows_threads)},
    {0, "slowest", {"N", .is_optional = true}, "List the N slowest events: 10 without N, 100 at most.",
     option_slowest},
    {0, "text", {"ARG[:LENGTH]", .is_list = true},
     "List the slowest with this string argument of START, or with two. Arguments count from 1; "
     "LENGTH is the one that holds the string's length.", option_text},
    {0, "match", {"ARG[:ARG]", .is_list = true},
     "Pair markers only if these arguments are equal too; 1:2 compares START's first with END's second.",
     option_match},
    {0, "any-thread", .help = "With --match, let an event end in another thread of its process.",
     .parse = option_any_thread},
    {0, "file", {"FILE", ARGUMENT_FILE},
     "The program or library to look in: one that is loaded later, or without a target one to time in "
     "every process.", option_file},
    {0, "no-children", .help = "Probe this process alone, and none of its descendants.",
     .parse = option_no_children},
    {0, "no-throw", .help = "Has no effect: exceptions pass through a timed function unharmed.",
     .parse = option_no_throw},
};
// clang-format on

static const OptionGroup timing_options = {"Latency", OPTIONS(timing), finish_options};

const Command latency_command = {
    .name = "latency",
    .usage = "[-t SECS] [-p PID] START END [-- COMMAND]",
    .summary = "Time markers, a function, disks or the wait for a CPU.",
    .details = "START and END are markers, as NAME or PROVIDER:NAME; usetop markers lists them. An "
               "end belongs to the latest open start of its thread. --function, --disk and "
               "--run-queue stand in their place. Children count, later ones too. It needs root.",
    .groups = {&probe_target_options, &timing_options, &probe_output_options},
    .operand = {"MARKER"},
    .max_operands = EDGE_COUNT,
    .takes_program = true,
    .run = run,
};
