// usetop without a command: the dashboard, or batch mode.
#include "ui/console/progress.h"
#include "ui/console/stop.h"
#include "ui/options/command.h"
#include "ui/options/values.h"
#include "ui/report/output_options.h"
#include "ui/report/report.h"
#include "ui/settings/settings.h"
#include "ui/tui/run.h"
#include "ui/views/screens.h"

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

static void print_samples(const Options *options, Monitor *monitor, Report *report)
{
    uint64_t printed = 0;
    bool is_first = true;
    const bool shows_progress = writes_to_file(report);
    for (const Sample *sample; (sample = await_sample(monitor)) != NULL; is_first = false) {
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

// clang-format off
static const Option modes[] = {
    {'b', "batch", .help = "Print one sample after another, in place of the dashboard.",
     SETS(is_batch)},
    {0, "screen", {"NAME", .choices = screen_choice, .lists_choices = true},
     "The screen to start on, or to print as text.", option_screen},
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
