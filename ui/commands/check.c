// usetop check: the 60-second analysis as a report, with the exit status of a monitoring plug-in.
#include "analysis/checklist.h"
#include "analysis/review.h"
#include "model/format.h"
#include "tables/finding.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "tables/task.h"
#include "ui/commands/check_alerting.h"
#include "ui/console/progress.h"
#include "ui/console/stop.h"
#include "ui/options/command.h"
#include "ui/options/values.h"
#include "ui/report/formats.h"
#include "ui/report/output_options.h"
#include "ui/report/text/checklist.h"
#include "ui/report/text/text.h"
#include "ui/settings/settings.h"
#include "ui/views/use_summary.h"

enum {
    STATUS_OK = 0,
    STATUS_WARNING = 1,
    STATUS_CRITICAL = 2,
    STATUS_UNKNOWN = 3,
    STOP_GRACE_SECONDS = 3,
};

static const double usual_seconds = 10;
// A watch up to this long samples twice a second, and cannot wait for symptoms to call for
// readings.
static const double short_seconds = 5;
// Starting usetop, and the login before it, can look like a symptom for this long.
static const double warm_up_seconds = 1.25;

static double given_seconds;

typedef struct Watch {
    double seconds; // INFINITY for as long as the samples last
    bool is_live;
    Alerting *alerting;
} Watch;

static Watch plan_watch(const Options *options, Alerting *alerting)
{
    const bool is_live = options->sysroots.count == 0 && options->replay.path == NULL;
    return (Watch){
        .seconds = given_seconds > 0 ? given_seconds
                   : is_live         ? usual_seconds
                                     : INFINITY,
        .is_live = is_live,
        .alerting = alerting,
    };
}

static uint64_t planned_samples(const Watch *watch)
{
    return (uint64_t)ceil(watch->seconds / (watch->seconds <= short_seconds ? 0.5 : 1));
}

// Loading a trace can use up an interval. It has then been read twice in a moment.
static bool has_trace_just_begun(const Sample *sample, double interval_seconds)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const double seconds = sample_table(sample, all_tables[id])->seconds;
        if (all_tables[id]->expensive && seconds > 0 && 2 * seconds < interval_seconds) {
            return true;
        }
    }
    return false;
}

// A watch ends at the sample that is nearest to its length, or at the next if that has what the
// rules have waited for.
static bool is_over(const Watch *watch, double watched, const Sample *sample)
{
    const double seconds = sample_seconds(sample);
    if (!watch->is_live) {
        return watched + seconds / 2 >= watch->seconds;
    }
    const double interval_seconds = watch->seconds / (double)planned_samples(watch);
    const double due_seconds = watch->seconds - interval_seconds / 2;
    return watched - seconds >= due_seconds ||
           (watched >= due_seconds && !has_trace_just_begun(sample, interval_seconds));
}

static void watch_samples(const Watch *watch, Monitor *monitor, Review *review, Report *report)
{
    double watched = 0;
    for (const Sample *sample; (sample = await_sample(monitor)) != NULL;) {
        watched += sample_seconds(sample);
        const bool is_last = is_over(watch, watched, sample);
        review_add(review, sample);
        report_observe(report, sample);
        // A recording's first snapshot comes before any evidence that its findings call for.
        if ((watch->is_live ? watched >= warm_up_seconds : sample_has_interval(sample)) ||
            is_last) {
            review_add_findings(review, sample);
        }
        // In a recording, the process may yet begin.
        if (is_last || (watch->is_live && watched > 0 && review_missing_id(review) != 0)) {
            break;
        }
        if (watch->is_live) {
            progress_show(
                "Watching, %s to go",
                format_quantity(UNIT_SECONDS, fmax(1, ceil(watch->seconds - watched - 0.1))).text);
        }
        progress_show_replay(monitor, sample);
    }
    // After Ctrl-C in the first moments, what stands now is all there is.
    if (watched < warm_up_seconds && window_latest(monitor_window(monitor)) != NULL) {
        review_add_findings(review, window_latest(monitor_window(monitor)));
    }
    progress_clear();
}

static Monitor *open_monitor(const Options *options, const Watch *watch, const Report *report,
                             Error *error)
{
    MonitorSettings settings = options_monitor_settings(options);
    settings.is_review = true;
    settings.alerting = watch->alerting;
    Wants wants = report_wants(report);
    alerting_want(watch->alerting, &wants);
    // The checklist is made once, at the end.
    wants.tables &= ~(table_bit(&step_table) | table_bit(&blind_spot_table));
    wants.details |= DETAIL_OPEN_FILES | DETAIL_ALL_WAITS;
    if (watch->is_live) {
        wants.samples = planned_samples(watch);
        settings.sampler.interval_seconds = watch->seconds / (double)wants.samples;
        if (watch->seconds <= short_seconds) {
            analysis_want_everything(&wants);
        }
    }
    return monitor_open(&settings, &wants, error);
}

static bool prints_checklist(const Report *report)
{
    return report->format->is_for_people &&
           report->options->tables.count + report->options->fields.count == 0;
}

static int write_report(Report *report, const Review *review, const Sample *period,
                        const Window *window)
{
    if (prints_checklist(report)) {
        text_append_check(&report->output.buffer, period, &report->coverage,
                          review_count_left_out(review),
                          text_width(report->options, &report->output));
    } else {
        report_write(report, period, window);
    }
    static const int statuses[] = {
        [VERDICT_OK] = STATUS_OK,           [VERDICT_NOTE] = STATUS_OK,
        [VERDICT_WARNING] = STATUS_WARNING, [VERDICT_CRITICAL] = STATUS_CRITICAL,
        [VERDICT_UNKNOWN] = STATUS_UNKNOWN,
    };
    return statuses[overall_verdict(period, &report->coverage)];
}

static const Sample *conclude(Review *review, const Monitor *monitor, const Coverage *coverage)
{
    Buffer gaps = {};
    coverage_append(&gaps, coverage);
    const Sample *period =
        review_conclude(review, window_latest(monitor_window(monitor)),
                        coverage_has_gaps(coverage) ? buffer_string(&gaps) : NULL);
    buffer_free(&gaps);
    return period;
}

static void explain_unknown(const Sample *period, const Coverage *coverage, Error *error)
{
    const Reading *spot = unreadable_resource(period) != NULL
                              ? sample_only(period, &blind_spot_table)
                              : vital_blind_spot(period);
    if (spot != NULL) {
        fail(error, "cannot judge %s: %s", reading_text(spot, &blind_spot_subject),
             reading_text(spot, &blind_spot_reason));
        return;
    }
    Buffer stop = {};
    coverage_append_stop(&stop, coverage);
    fail(error, "cannot judge the period: %s", buffer_string(&stop));
    buffer_free(&stop);
}

static bool found_all_ids(const Review *review, const Watch *watch, Error *error)
{
    const int32_t id = review_missing_id(review);
    return id == 0 ||
           fail(error, "-p: there is no process %d%s", id, watch->is_live ? "" : " in this period");
}

static int check(Report *report, Monitor *monitor, const Watch *watch, Error *error)
{
    // A format that observes every sample takes no rows from the conclusion.
    Review *review = review_new(report->format->observe == NULL ? report_wants(report).tables : 0,
                                watch->alerting);
    watch_samples(watch, monitor, review, report);
    report->coverage = monitor_coverage(monitor);
    const Sample *period = conclude(review, monitor, &report->coverage);
    int status = COMMAND_FAILED;
    if (monitor_found_samples(monitor, error) &&
        (period != NULL || fail(error, "stopped before the first sample")) &&
        found_all_ids(review, watch, error)) {
        status = write_report(report, review, period, monitor_window(monitor));
    }
    if (status == STATUS_UNKNOWN) {
        explain_unknown(period, &report->coverage, error);
        status = COMMAND_FAILED;
    } else if (status != COMMAND_FAILED && !prints_checklist(report)) {
        monitor_tell_gaps(monitor);
    }
    review_free(review);
    return status;
}

static TableSet reported_tables(const Options *options)
{
    const TableSet findings = table_bit(&finding_table);
    if (options->format != NULL && options->format->has_one_table) {
        return findings;
    }
    return findings | table_bit(&step_table) | table_bit(&blind_spot_table) |
           table_bit(&system_table) | table_bit(&memory_table);
}

// A page of charts shows the whole machine, and only its findings are narrowed.
static Options options_for_report(const Options *options)
{
    Options narrowed = *options;
    if (options->format != NULL && options->format->observe != NULL) {
        narrowed.pids.count = 0;
        narrowed.filters[process_table.id] = NULL;
    }
    return narrowed;
}

static int run_with(const Options *options, Alerting *alerting, Error *error)
{
    Report report;
    const Options report_options = options_for_report(options);
    if (!report_plan(&report, &report_options, reported_tables(options), error)) {
        return COMMAND_FAILED;
    }
    const Watch watch = plan_watch(options, alerting);
    stop_catch_signals(STOP_GRACE_SECONDS);
    Monitor *monitor = open_monitor(options, &watch, &report, error);
    const int status = monitor != NULL && report_open(&report, error)
                           ? check(&report, monitor, &watch, error)
                           : COMMAND_FAILED;
    if (monitor != NULL) {
        monitor_close(monitor);
    }
    return report_close(&report, error) ? status : COMMAND_FAILED;
}

static int run(const Options *options, Error *error)
{
    Alerting alerting;
    const int status = alerting_load(&alerting, options, error)
                           ? run_with(options, &alerting, error)
                           : COMMAND_FAILED;
    alerting_free(&alerting);
    return status;
}

static bool option_time(Options *, const char *argument, Error *error)
{
    return parse_seconds(argument, 0.5, 7 * 86400, &given_seconds, error);
}

static const Option watching[] = {
    {'t',
     "time",
     {"SECS"},
     "How long to watch: 10 by default, and 3 is enough. Of a recording or sysroots, all.",
     option_time},
};

static const OptionGroup watching_options = {"Watching", OPTIONS(watching)};

const Command check_command = {
    "check",
    .usage = "[-t SECS] [OPTIONS]",
    .summary = "Watch for a while, and report what is wrong and why.",
    .details =
        "It reports all that was found at any time in the period, the ten steps of the "
        "60-second checklist, and what could not be checked. The exit status is 0 when "
        "healthy or with only notes, 1 for a warning, 2 when critical, and 3 after an error, "
        "when CPU or memory use cannot be read, or when the period has no data. It is 3 in place "
        "of 0 too when the service's recording has stopped short of a period that runs up to now, "
        "when a condition rests on values that are unknown, and when no process matches --filter.",
    .groups = {&watching_options, &alerting_options, &table_options, &output_options,
               &replay_options, &source_options, &settings_options},
    .run = run,
    .error_status = STATUS_UNKNOWN,
};
