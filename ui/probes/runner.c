#include "ui/probes/runner.h"

#include "base/clock.h"
#include "collectors/sampler/sampler.h"
#include "model/format.h"
#include "tables/probes/note.h"
#include "tables/probes/probe.h"
#include "tables/probes/stacks.h"
#include "ui/console/progress.h"
#include "ui/console/stop.h"
#include "ui/probes/child.h"
#include "ui/probes/choices.h"
#include "ui/probes/results.h"
#include "ui/report/flame/flame.h"
#include "ui/report/formats.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static const double progress_seconds = 0.25;
static const double silent_seconds = 3600;

typedef struct Job {
    const ProbeCommand *command;
    Options options;
    char *subject; // "pg_dump (8812)"
    Child child;   // its pid is 0 without a COMMAND
    Report report;
    Request request;
    Sampler *sampler;
    const Snapshot *snapshot; // the latest
    const Row *status;        // the probe's row in it; NULL for none yet
} Job;

static bool choose_target(Job *job, Error *error)
{
    const Options *options = &job->options;
    if (options->program != NULL) {
        job->subject = copy_string(options->program[0]);
        if (!child_fork(&job->child, options->program, error)) {
            job->child.pid = 0;
            return false;
        }
        job->request.target = (ProbeTarget){job->child.pid, .awaits_exec = true};
        return true;
    }
    if (options->pids.count > 0) {
        const pid_t id = options->pids.items[0];
        job->subject = format_string("%s (%d)", task_name_read(id).text, id);
        return probe_target_find(id, &job->request.target, error);
    }
    job->subject = copy_string("the whole machine");
    return !job->command->needs_target || fail(error, "name a target with -p PID or -- COMMAND");
}

static bool plan_report(Job *job, Error *error)
{
    const ProbeCommand *command = job->command;
    const ProbeFormat format = probe_choices()->format;
    job->options.format = format == PROBE_JSON ? &json_format : &text_format;
    TableSet tables = command->tables | (format == PROBE_JSON ? command->json_tables : 0);
    if (format > PROBE_JSON && command->write_picture == NULL) {
        tables = table_bit(&frame_table);
    }
    tables |= table_bit(&note_table);
    job->request.tables = tables | table_bit(command->probe->tables[0]);
    if (!report_plan(&job->report, &job->options, tables, error)) {
        return false;
    }
    const size_t usual_top = format == PROBE_TEXT ? command->usual_top : 0;
    for (size_t index = 0; index < job->report.sections.count; index++) {
        Query *query = &job->report.sections.items[index].query;
        if ((table_bit(query->table) & command->ranked) != 0) {
            query->limit = job->options.top != 0 ? job->options.top : usual_top;
        }
    }
    return true;
}

// A command keeps its standard output to itself.
static bool open_report(Job *job, Error *error)
{
    if (!report_open(&job->report, error)) {
        return false;
    }
    if (job->child.pid != 0 && job->options.output_path == NULL) {
        job->report.output.descriptor = STDERR_FILENO;
    }
    return true;
}

// The line would be in the way of what a command prints.
static bool shows_progress(const Job *job)
{
    return job->child.pid == 0 && progress_is_visible();
}

static void show_progress(const Job *job)
{
    const double seconds = seconds_from_nanoseconds(row_signed(job->status, PROBE_ELAPSED));
    Buffer line = {};
    // A title with long markers must leave room for the time.
    buffer_printf(&line, "%.44s: %.0f s", job->command->title, floor(seconds));
    if (isfinite(job->request.seconds)) {
        buffer_printf(&line, " of %g", job->request.seconds);
    }
    if (row_knows(job->status, PROBE_PROGRESS)) {
        buffer_printf(&line, ", %s", row_text(job->status, PROBE_PROGRESS));
    }
    progress_show("%s. Ctrl-C ends it.", buffer_string(&line));
    buffer_free(&line);
}

static Wants wants_of(const Job *job)
{
    Wants wants = {};
    wants_request(&wants, &job->request);
    return wants;
}

// Waits for the next snapshot. A signal to stop is passed on, since the results are still to come.
// False if there was never one: a sampler that has begun goes on until it is stopped.
static bool advance(Job *job)
{
    snapshot_release(job->snapshot);
    while ((job->snapshot = sampler_take(job->sampler)) == NULL) {
        if (sampler_has_ended(job->sampler)) {
            return false;
        }
        if (stop_is_requested() && !job->request.ends_now) {
            job->request.ends_now = true;
            const Wants wants = wants_of(job);
            sampler_want(job->sampler, &wants);
        }
        struct pollfd events[] = {{sampler_descriptor(job->sampler), POLLIN},
                                  {job->request.ends_now ? -1 : stop_descriptor(), POLLIN}};
        poll(events, LENGTH_OF(events), -1);
    }
    job->status = probe_row(job->snapshot, job->command->probe->name);
    return true;
}

static bool start(Job *job, Error *error)
{
    const SamplerSettings settings = {shows_progress(job) ? progress_seconds : silent_seconds};
    const Wants wants = wants_of(job);
    job->sampler = sampler_start(&settings, &wants, error);
    if (job->sampler == NULL) {
        return false;
    }
    while (probe_state_of(job->status) == PROBE_STARTING) {
        if (!advance(job)) {
            return fail(error, "cannot start sampling");
        }
    }
    return probe_state_of(job->status) != PROBE_FAILED ||
           fail(error, "%s", row_text(job->status, PROBE_REASON));
}

// For a format in which no reader would see them. They must not come between its lines.
static void complain_of_notes(const Job *job, const Sample *sample)
{
    const Readings *notes = sample_table(sample, &note_table);
    for (size_t index = 0; index < notes->count && job->report.output.descriptor != STDERR_FILENO;
         index++) {
        complain("%s", reading_text(&notes->items[index], &note_text));
    }
}

static void write_results(Job *job, const Sample *sample, const char *heading)
{
    const ProbeCommand *command = job->command;
    const ProbeFormat format = probe_choices()->format;
    Output *output = &job->report.output;
    if (format == PROBE_TEXT) {
        page_write(&job->report, sample, heading, command->write_lead, command->write_text);
    } else if (format == PROBE_JSON) {
        report_write(&job->report, sample, NULL);
    } else if (command->write_picture != NULL) {
        command->write_picture(command->settings, output, sample, heading);
    } else if (format == PROBE_SVG) {
        flame_write_svg(output, sample, heading);
    } else {
        flame_write_folded(output, sample);
    }
    output_flush(output);
    if (format == PROBE_FOLDED || format == PROBE_TRACE) {
        complain_of_notes(job, sample);
    }
}

static void report_results(Job *job)
{
    Sample *sample = probe_results_sample(job->snapshot, job->status);
    const bool has_exited =
        probe_state_of(job->status) == PROBE_TARGET_EXITED && job->child.pid == 0;
    char *heading = format_string("%s of %s over %s%s", job->command->title, job->subject,
                                  format_quantity(UNIT_SECONDS, sample_seconds(sample)).text,
                                  has_exited ? ", until it exited" : "");
    write_results(job, sample, heading);
    free(heading);
    sample_free(sample);
}

static void measure(Job *job)
{
    while (probe_state_of(job->status) == PROBE_RUNNING) {
        if (shows_progress(job)) {
            show_progress(job);
        }
        advance(job);
    }
    progress_clear();
    report_results(job);
}

// The report is opened last, so that a probe that cannot start leaves an earlier file as it was.
static bool run_probe(Job *job, Error *error)
{
    stop_catch_signals(0);
    const bool is_open = start(job, error) && open_report(job, error);
    if (is_open && job->child.pid != 0 && !child_release(&job->child)) {
        complain("cannot run %s: %m", job->options.program[0]);
    } else if (is_open) {
        measure(job);
    }
    const bool is_written = report_close(&job->report, error);
    if (job->sampler != NULL) {
        sampler_stop(job->sampler);
    }
    snapshot_release(job->snapshot);
    return is_open && is_written;
}

static double seconds_to_run(const ProbeCommand *command, const Options *options)
{
    const double seconds = probe_choices()->seconds;
    const bool is_usual =
        !isfinite(seconds) && options->program == NULL && command->usual_seconds > 0;
    return is_usual ? command->usual_seconds : seconds;
}

int probe_command_run(const ProbeCommand *command, const Options *options, Error *error)
{
    Job job = {
        .command = command,
        .options = *options,
        .request = {.settings = command->settings,
                    .delivery = DELIVER_AT_END,
                    .seconds = seconds_to_run(command, options)},
    };
    const bool has_run =
        choose_target(&job, error) && plan_report(&job, error) && run_probe(&job, error);
    free(job.subject);
    int status = 0;
    if (job.child.pid != 0) {
        status = child_wait(&job.child);
    }
    return has_run ? status : COMMAND_FAILED;
}
