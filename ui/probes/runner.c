#include "ui/probes/runner.h"

#include "collectors/sampler/probe_run.h"
#include "model/format.h"
#include "tables/probes/note.h"
#include "tables/probes/stacks.h"
#include "ui/console/progress.h"
#include "ui/console/stop.h"
#include "ui/probes/child.h"
#include "ui/probes/choices.h"
#include "ui/report/flame/flame.h"
#include "ui/report/formats.h"

#include <stdlib.h>
#include <unistd.h>

static const double progress_seconds = 0.25;

typedef struct Job {
    const ProbeCommand *command;
    Options options;
    ProbeTarget target;
    char *subject; // "pg_dump (8812)"
    Child child;   // its pid is 0 without a COMMAND
    Report report;
    TableSet wanted;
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
        job->target = (ProbeTarget){job->child.pid, .awaits_exec = true};
        return true;
    }
    if (options->pids.count > 0) {
        const pid_t id = options->pids.items[0];
        job->subject = format_string("%s (%d)", task_name_read(id).text, id);
        return probe_target_find(id, &job->target, error);
    }
    job->subject = copy_string("the whole machine");
    return !job->command->needs_target || fail(error, "name a target with -p PID or -- COMMAND");
}

static bool plan_report(Job *job, Error *error)
{
    const ProbeCommand *command = job->command;
    const ProbeFormat format = probe_choices()->format;
    job->options.format = format == PROBE_JSON ? &json_format : &text_format;
    job->wanted = command->tables | (format == PROBE_JSON ? command->json_tables : 0);
    if (format == PROBE_FOLDED || format == PROBE_SVG) {
        job->wanted = table_bit(&frame_table);
    }
    if (!report_plan(&job->report, &job->options, job->wanted | table_bit(&note_table), error)) {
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

static void show_progress(const Job *job, ProbeRun *run)
{
    Buffer line = {};
    // A title with long markers must leave room for the time.
    buffer_printf(&line, "%.44s: %.0f s", job->command->title, floor(probe_run_seconds(run)));
    if (isfinite(probe_choices()->seconds)) {
        buffer_printf(&line, " of %g", probe_choices()->seconds);
    }
    Buffer words = {};
    probe_run_progress(run, &words);
    progress_show("%s%s%s. Ctrl-C ends it.", buffer_string(&line), words.length > 0 ? ", " : "",
                  buffer_string(&words));
    buffer_free(&words);
    buffer_free(&line);
}

static ProbeWakeup watch(const Job *job, ProbeRun *run)
{
    const double seconds = probe_choices()->seconds;
    // The line would be in the way of what a command prints.
    if (job->child.pid != 0 || !progress_is_visible()) {
        return probe_run_wait(run, seconds);
    }
    ProbeWakeup wakeup = PROBE_DEADLINE;
    while (wakeup == PROBE_DEADLINE && probe_run_seconds(run) < seconds) {
        show_progress(job, run);
        const double until = fmin(seconds, probe_run_seconds(run) + progress_seconds);
        wakeup = probe_run_wait(run, until);
    }
    progress_clear();
    return wakeup;
}

static void write_results(Job *job, const Sample *sample, const char *heading)
{
    const Readings *notes = sample_table(sample, &note_table);
    switch (probe_choices()->format) {
    case PROBE_TEXT:
        page_write(&job->report, sample, heading, job->command->write_text);
        break;
    case PROBE_JSON:
        report_write(&job->report, sample, NULL);
        break;
    case PROBE_SVG:
        flame_write_svg(&job->report.output, sample, heading);
        break;
    case PROBE_FOLDED:
        flame_write_folded(&job->report.output, sample);
        // The format has no room for notes, and they must not come between its lines.
        for (size_t index = 0;
             index < notes->count && job->report.output.descriptor != STDERR_FILENO; index++) {
            complain("%s", reading_text(&notes->items[index], &note_text));
        }
        break;
    }
    output_flush(&job->report.output);
}

static void measure(Job *job, ProbeRun *run)
{
    const ProbeWakeup wakeup = watch(job, run);
    Sample *sample = probe_run_sample(run, job->wanted);
    const bool has_exited = wakeup == PROBE_TARGET_EXITED && job->child.pid == 0;
    char *heading = format_string("%s of %s over %s%s", job->command->title, job->subject,
                                  format_quantity(UNIT_SECONDS, sample_seconds(sample)).text,
                                  has_exited ? ", until it exited" : "");
    write_results(job, sample, heading);
    free(heading);
    sample_free(sample);
}

// The report is opened last, so that a probe that cannot start leaves an earlier file as it was.
static bool run_probe(Job *job, Error *error)
{
    stop_catch_signals(0);
    ProbeRun *run = probe_run_start(job->command->probe, &job->target, job->command->settings,
                                    stop_descriptor(), error);
    const bool is_open = run != NULL && open_report(job, error);
    if (is_open && job->child.pid != 0 && !child_release(&job->child)) {
        complain("cannot run %s: %m", job->options.program[0]);
    } else if (is_open) {
        measure(job, run);
    }
    const bool is_written = report_close(&job->report, error);
    if (run != NULL) {
        probe_run_stop(run);
    }
    return is_open && is_written;
}

int probe_command_run(const ProbeCommand *command, const Options *options, Error *error)
{
    Job job = {.command = command, .options = *options};
    const bool has_run =
        choose_target(&job, error) && plan_report(&job, error) && run_probe(&job, error);
    free(job.subject);
    int status = 0;
    if (job.child.pid != 0) {
        status = child_wait(&job.child);
    }
    return has_run ? status : COMMAND_FAILED;
}
