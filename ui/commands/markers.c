// usetop markers: what a program offers to usetop latency.
#include "base/safe_text.h"
#include "collectors/probes/markers/listing.h"
#include "collectors/reading/moment.h"
#include "tables/probes/marker.h"
#include "tables/probes/note.h"
#include "ui/options/values.h"
#include "ui/probes/choices.h"
#include "ui/probes/runner.h"
#include "ui/report/formats.h"

#include <stdlib.h>
#include <sys/param.h>

enum { NAME_COLUMNS = 44 };

static void append_safely(Buffer *out, const char *text)
{
    safe_text_append(out, span_of(text), SIZE_MAX);
}

// A line for each marker, however long, so that grep finds it whole.
static void append_markers(ProbePage *page)
{
    const Readings *markers = sample_table(page->sample, &marker_table);
    const char *last_file = "";
    for (size_t index = 0; index < markers->count; index++) {
        const Reading *marker = &markers->items[index];
        const char *file = reading_text(marker, &marker_file);
        if (strcmp(file, last_file) != 0) {
            buffer_append_byte(page->out, '\n');
            append_safely(page->out, file);
            buffer_append_byte(page->out, '\n');
            last_file = file;
        }
        const char *arguments = reading_text(marker, &marker_arguments);
        char *name = format_string("  %s:%s", reading_text(marker, &marker_provider),
                                   reading_text(marker, &marker_name));
        const size_t columns = safe_text_append(page->out, span_of(name), SIZE_MAX);
        free(name);
        if (arguments[0] != '\0') {
            buffer_append_repeated(page->out, ' ', MAX(NAME_COLUMNS, columns + 2) - columns);
            append_safely(page->out, arguments);
        }
        buffer_append_byte(page->out, '\n');
        output_flush_if_full(&page->report->output);
    }
}

static bool write_list(const Options *given, const Sample *sample, const char *subject,
                       Error *error)
{
    Options options = *given;
    const bool is_json = probe_choices()->format == PROBE_JSON;
    options.format = is_json ? &json_format : &text_format;
    Report report = {};
    if (!report_plan(&report, &options, table_bit(&marker_table) | table_bit(&note_table), error)) {
        return false;
    }
    const bool is_open = report_open(&report, error);
    if (is_open && is_json) {
        report_write(&report, sample, NULL);
    } else if (is_open) {
        const bool has_any = sample_table(sample, &marker_table)->count > 0;
        char *heading = format_string("%s %s and its libraries",
                                      has_any ? "Markers of" : "No markers in", subject);
        page_write(&report, sample, heading, NULL, append_markers);
        free(heading);
    }
    return report_close(&report, error) && is_open;
}

static int run(const Options *options, Error *error)
{
    const char *operand = options->operands.items[0];
    uint64_t id = 0;
    const bool is_process = parse_integer(span_of(operand), 0, INT32_MAX, &id, error);
    ProbeTarget target = {};
    if (is_process && !probe_target_find((pid_t)id, &target, error)) {
        return COMMAND_FAILED;
    }
    const Moment moment = live_moment(0);
    ProbeResults results = {snapshot_new(&moment)};
    results.notes = probe_results_table(&results, &note_table);
    bool is_done = markers_list(&target, is_process ? NULL : operand, &results, error);
    if (is_done) {
        char *subject = is_process
                            ? format_string("%s (%d)", task_name_read(target.pid).text, target.pid)
                            : copy_string(operand);
        Sample *sample = sample_new(results.snapshot);
        is_done = write_list(options, sample, subject, error);
        sample_free(sample);
        free(subject);
    }
    snapshot_release(results.snapshot);
    return is_done ? 0 : COMMAND_FAILED;
}

const Command markers_command = {
    .name = "markers",
    .usage = "PID|FILE",
    .summary = "List the markers (USDT) of a program and its libraries.",
    .details = "usetop latency times the way from one marker to another. For a process, the files "
               "that it and its children have loaded are read, in a container too. A FILE is never "
               "run; it may be a script, or a command on the PATH.",
    .groups = {&unranked_output_options},
    .operand = {"PID|FILE", ARGUMENT_FILE},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
