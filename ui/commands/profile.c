// usetop profile: which functions use the CPU.
#include "collectors/probes/profile/profile.h"
#include "model/format.h"
#include "tables/probes/profile.h"
#include "tables/probes/stacks.h"
#include "ui/options/values.h"
#include "ui/probes/runner.h"

enum {
    USUAL_FUNCTIONS = 25,
    USUAL_FUNCTIONS_WITH_CALLS = 10,
    CALLS_SHOWN = 5,
    MAX_SAMPLES_PER_SECOND = 20000,
    MIN_STACK_BYTES = 512,
};

static ProfileSettings settings = {USUAL_SAMPLES_PER_SECOND, USUAL_STACK_BYTES};
static bool shows_calls;

static void append_summary(ProbePage *page)
{
    const Sample *sample = page->sample;
    buffer_printf(page->out, "%s samples at %.0f Hz (%s of CPU",
                  format_quantity(UNIT_COUNT, sample_number(sample, &profile_samples)).text,
                  sample_number(sample, &profile_frequency_hertz),
                  format_quantity(UNIT_SECONDS, sample_number(sample, &profile_cpu_seconds)).text);
    const double kernel = sample_number(sample, &profile_kernel_pct);
    if (!isnan(kernel)) {
        buffer_printf(page->out, ", %s in the kernel", format_quantity(UNIT_PERCENT, kernel).text);
    }
    buffer_printf(page->out, "), %s lost, %s with a cut stack\n",
                  format_quantity(UNIT_COUNT, sample_number(sample, &profile_lost_samples)).text,
                  format_quantity(UNIT_COUNT, sample_number(sample, &profile_cut_stacks)).text);
}

// Shares stand under the TOTAL% column.
static void append_calls(ProbePage *page, const LayoutColumn *total, const Reading *function,
                         const Field *field)
{
    const size_t count = reading_child_count(function, field);
    for (size_t index = 0; index < count && index < CALLS_SHOWN; index++) {
        const Reading call = reading_child(function, field, index);
        const size_t line_start = page->out->length;
        buffer_printf(page->out, "%*s  %-9s ", (int)(total->start + total->width),
                      format_number(UNIT_PERCENT, reading_number(&call, &call_total_pct)).text,
                      field == &function_callers ? "called by" : "calls");
        page_finish_line(page, page->out->length - line_start,
                         span_of(reading_text(&call, &call_symbol)));
    }
}

static void append_neighbours(ProbePage *page, const Layout *layout, const Reading *function)
{
    const LayoutColumn *total = &layout->columns.items[layout->columns.count > 1];
    append_calls(page, total, function, &function_callers);
    append_calls(page, total, function, &function_callees);
}

static void write_text(ProbePage *page)
{
    append_summary(page);
    page_drop_unknown_lines(page);
    page_append_table(page, &sampled_thread_table);
    page_append_table_with(page, &function_table, shows_calls ? append_neighbours : NULL);
}

static int run(const Options *options, Error *error)
{
    const TableSet threads = table_bit(&sampled_thread_table);
    const TableSet calls = table_bit(&call_table);
    const ProbeCommand command = {
        .probe = &profile_probe,
        .settings = &settings,
        .title = "CPU profile",
        .tables = table_bit(&profile_table) | table_bit(&function_table) |
                  (settings.by_thread ? threads : 0) | (shows_calls ? calls : 0),
        .json_tables = threads | calls,
        .ranked = table_bit(&function_table) | threads,
        .usual_top = shows_calls ? USUAL_FUNCTIONS_WITH_CALLS : USUAL_FUNCTIONS,
        .write_text = write_text,
    };
    return probe_command_run(&command, options, error);
}

static bool option_frequency(Options *, const char *argument, Error *error)
{
    return parse_integer(span_of(argument), 1, MAX_SAMPLES_PER_SECOND, &settings.samples_per_second,
                         error);
}

static bool option_stack_bytes(Options *, const char *argument, Error *error)
{
    return parse_integer(span_of(argument), MIN_STACK_BYTES, MAX_STACK_BYTES, &settings.stack_bytes,
                         error);
}

static bool option_calls(Options *, const char *, Error *)
{
    shows_calls = true;
    return true;
}

static bool take_threads_option(Options *options, Error *)
{
    settings.by_thread = options->shows_threads;
    return true;
}

static const Option profiling[] = {
    {'H', "threads", .help = "List the threads, and keep the functions and stacks of each apart.",
     SETS(shows_threads)},
    {'g', "calls", .help = "Show each function's callers and callees.", .parse = option_calls},
    {'F',
     "frequency",
     {"HZ"},
     "Samples for each second of CPU time, 999 by default.",
     option_frequency},
    {0,
     "stack-bytes",
     {"BYTES"},
     "How much of the stack a sample copies: 61440 at most. The default of 16384 grows to that for "
     "a JVM.",
     option_stack_bytes},
};

static const OptionGroup profiling_options = {"Profile", OPTIONS(profiling), take_threads_option};

const Command profile_command = {
    .name = "profile",
    .usage = PROBE_USAGE,
    .summary = "Show which functions use the CPU, or draw a flame graph.",
    .details = "It samples a process with its threads and children, a command, or the whole "
               "machine. Stacks are whole without frame pointers, and no data file is written.",
    .groups = {&probe_target_options, &profiling_options, &stack_output_options},
    .takes_program = true,
    .run = run,
};
