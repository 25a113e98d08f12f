// usetop without a command: the dashboard, or batch mode.
#include "tables/task.h"
#include "ui/console/progress.h"
#include "ui/console/stop.h"
#include "ui/options/command.h"
#include "ui/options/filter_sense.h"
#include "ui/options/values.h"
#include "ui/report/output_options.h"
#include "ui/report/report.h"
#include "ui/settings/settings.h"
#include "ui/tui/run.h"
#include "ui/views/screens.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STOP_GRACE_SECONDS = 3 };

// Every line covers a real interval. Only a lone sysroot has nothing else to give.
static bool is_printed(const Options *options, const Sample *sample, bool is_first)
{
    if (options->replay.path != NULL) {
        return !sample_moment(sample)->is_baseline;
    }
    if (options->sysroots.count > 0) {
        return options->sysroots.count == 1 || !is_first;
    }
    return sample_has_interval(sample);
}

// Progress would be in the way of output on a terminal, and a pipe may lead to one.
static bool writes_to_file(const Report *report)
{
    struct stat status;
    return fstat(report->output.descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

// Only its samples tell which users and CPUs a recorded machine had. A doubt lasts until one of
// them clears it.
typedef struct FilterDoubt {
    bool is_cleared;
    Error cause;
} FilterDoubt;

static void weigh_doubt(FilterDoubt *doubt, const Options *options, const Sample *sample)
{
    const Filter *filter = options->filters[process_table.id];
    const bool is_live = options->replay.path == NULL && options->sysroots.count == 0;
    doubt->is_cleared =
        doubt->is_cleared || is_live ||
        filter_sense(filter, (FilteredMachine){.sample = sample}, &doubt->cause) != SENSE_NONE;
}

static void print_samples(const Options *options, Monitor *monitor, Report *report)
{
    uint64_t printed = 0;
    bool is_first = true;
    FilterDoubt doubt = {};
    const bool shows_progress = writes_to_file(report);
    // On a terminal, a complaint about damage belongs between the samples.
    report->is_buffered = monitor_never_waits(monitor) && !isatty(report->output.descriptor);
    for (const Sample *sample; (sample = await_sample(monitor)) != NULL; is_first = false) {
        weigh_doubt(&doubt, options, sample);
        if (is_printed(options, sample, is_first) &&
            (!report_write(report, sample, monitor_window(monitor)) ||
             ++printed == options->count)) {
            break;
        }
        if (shows_progress) {
            progress_show_replay(monitor, sample);
        }
    }
    progress_clear();
    if (!doubt.is_cleared && printed > 0) {
        complain("--filter: %s", doubt.cause.message);
    }
}

static bool run_batch(const Options *options, Error *error)
{
    Report report;
    if (!settings_load_thresholds(error) || !report_plan(&report, options, 0, error)) {
        return false;
    }
    const Wants wants = report_wants(&report);
    MonitorSettings settings = options_monitor_settings(options);
    settings.skips_diagnosis = !report_needs_diagnosis(&report);
    stop_catch_signals(STOP_GRACE_SECONDS);
    Monitor *monitor = monitor_open(&settings, &wants, error);
    const bool has_started = monitor != NULL && report_open(&report, error);
    if (has_started) {
        print_samples(options, monitor, &report);
        report.coverage = monitor_coverage(monitor);
    }
    const bool is_written = report_close(&report, error);
    const bool is_done = has_started && is_written && monitor_found_samples(monitor, error);
    if (is_done) {
        monitor_tell_gaps(monitor);
    }
    if (monitor != NULL) {
        monitor_close(monitor);
    }
    return is_done;
}

// sar's SECS [COUNT].
static bool take_operands(Options *options, Error *error)
{
    const Words *operands = &options->operands;
    options->is_batch |= operands->count > 0;
    return (operands->count < 1 || option_interval(options, operands->items[0], error)) &&
           (operands->count < 2 || option_count(options, operands->items[1], error));
}

// Options that shape a report ask for one.
static bool is_for_dashboard(const Options *options)
{
    return !options->is_batch && isatty(STDOUT_FILENO) && options->format == NULL &&
           options->output_path == NULL && options->tables.count == 0 && options->fields.count == 0;
}

static int run(const Options *given, Error *error)
{
    Options options = *given;
    if (!take_operands(&options, error)) {
        return COMMAND_FAILED;
    }
    if (is_for_dashboard(&options)) {
        return dashboard_run(&options, error) ? 0 : COMMAND_FAILED;
    }
    if (!options.is_batch && options.count == 0 && options.sysroots.count == 0 &&
        options.replay.path == NULL) {
        options.count = 1;
    }
    return run_batch(&options, error) ? 0 : COMMAND_FAILED;
}

static bool option_screen(Options *options, const char *argument, Error *error)
{
    size_t index = 0;
    if (!parse_choice(span_of(argument), "screen", screen_choice, &index, error)) {
        return false;
    }
    options->screen = all_screens[index];
    return true;
}

static bool option_memory_scale(Options *options, const char *argument, Error *error)
{
    options->memory_scale = (char)toupper((unsigned char)argument[0]);
    return (strlen(argument) == 1 && strchr(MEMORY_SCALES, options->memory_scale) != NULL) ||
           fail(error, "'%.*s' is not one of k, m, g, t, p and e", SHOWN(span_of(argument)));
}

// clang-format off
static const Option modes[] = {
    {'b', "batch", .help = "Print one sample after another, in place of the dashboard.",
     SETS(is_batch)},
    {0, "screen", {"NAME", .choices = screen_choice, .lists_choices = true},
     "The screen to start on, or to print as text.", option_screen},
    {'1', "each-cpu", .help = "Give each CPU a line.", SETS(shows_each_cpu)},
    {'E', "memory-scale", {"UNIT"},
     "Sum up memory and swap in top's two lines, in k, m, g, t, p or e for KiB to EiB.",
     option_memory_scale},
};
// clang-format on

static const OptionGroup mode_options = {"Mode", OPTIONS(modes)};

const Command watch_command = {
    .usage = "[OPTIONS] [SECS [COUNT]]",
    .summary = "Show what the bottleneck is, and who causes it.",
    .details = "On a terminal this is the dashboard. With -b, or with SECS and COUNT as in sar, it "
               "prints samples. With neither those nor a terminal, it prints one.",
    .groups = {&mode_options, &pace_options, &row_options, &table_options, &output_options,
               &replay_options, &source_options, &dashboard_options, &settings_options},
    .max_operands = 2,
    .run = run,
};
