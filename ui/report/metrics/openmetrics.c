// For Prometheus, in three ways: an exposition for each sample, a file that always holds the latest
// sample, or a whole replay with timestamps.
#include "base/clock.h"
#include "history/times.h"
#include "tables/irq.h"
#include "tables/kernel_message.h"
#include "tables/limit.h"
#include "tables/task.h"
#include "ui/console/complain.h"
#include "ui/report/formats.h"
#include "ui/report/metrics/backfill.h"
#include "ui/report/metrics/replacement.h"
#include "ui/report/plain.h"

#include <stdlib.h>

typedef struct Metrics {
    Families families;
    Points *points;
    Output *output;
    Dialect dialect;
    const Family *family; // the last one to get its heading

    Backfill *backfill; // only in a replay
    int64_t milliseconds;
    bool is_behind;
} Metrics;

// Each series costs Prometheus memory, so those that can run into thousands come only on request.
static TableSet usual_metric_tables(const Options *options)
{
    const TableSet many = table_bit(&process_table) | table_bit(&thread_table) |
                          table_bit(&irq_cpu_table) | table_bit(&kernel_message_table) |
                          table_bit(&limit_holder_table);
    return (usual_tables() & ~many) |
           (chooses_tasks(options) ? table_bit(listed_task_table(options)) : 0);
}

static bool keeps_file_current(const Options *options)
{
    return options->replay.path == NULL && !is_standard_stream(options->output_path);
}

static void print_point(void *context, const Point *point)
{
    Metrics *metrics = context;
    Buffer *out = &metrics->output->buffer;
    const Family *family = &metrics->families.all.items[point->family];
    if (metrics->family != family) {
        metrics->family = family;
        family_append_heading(out, family, metrics->dialect);
    }
    family_append_series(out, family, point->labels);
    plain_append_value(out, UNIT_NUMBER, point->value);
    buffer_append_byte(out, '\n');
    output_flush_if_full(metrics->output);
}

static void keep_point(void *context, const Point *point)
{
    Metrics *metrics = context;
    backfill_add(metrics->backfill, point, metrics->milliseconds);
}

static void *open_metrics(Report *report)
{
    Metrics *metrics = NEW(Metrics);
    const bool is_replay = report->options->replay.path != NULL;
    metrics->families = families_of(report);
    metrics->points =
        points_new(&metrics->families, (PointSink){is_replay ? keep_point : print_point, metrics});
    metrics->output = &report->output;
    metrics->dialect = keeps_file_current(report->options) ? DIALECT_TEXTFILE : DIALECT_OPENMETRICS;
    metrics->backfill = is_replay ? backfill_new() : NULL;
    return metrics;
}

// Prometheus takes the points of a series only in the order of their times.
static void keep_sample(Metrics *metrics, Report *report, const Sample *sample)
{
    const int64_t wall = sample_moment(sample)->wall_nanoseconds;
    const bool is_behind = wall / NANOSECONDS_PER_MILLISECOND <= metrics->milliseconds;
    if (is_behind && !metrics->is_behind) {
        complain("the clock went back to %s; samples are left out until it has caught up",
                 time_text(wall).text);
    }
    metrics->is_behind = is_behind;
    if (!is_behind) {
        metrics->milliseconds = wall / NANOSECONDS_PER_MILLISECOND;
        points_of_sample(metrics->points, report, sample);
        backfill_make_room(metrics->backfill, &report->failure);
    }
}

static void write_sample(Report *report, const Sample *sample)
{
    Metrics *metrics = report->state;
    metrics->family = NULL;
    if (metrics->backfill != NULL) {
        keep_sample(metrics, report, sample);
    } else if (metrics->dialect == DIALECT_OPENMETRICS) {
        points_of_sample(metrics->points, report, sample);
        buffer_append_string(&report->output.buffer, "# EOF\n");
    } else {
        Replacement replacement;
        if (replacement_open(&replacement, report->options->output_path, &report->failure)) {
            metrics->output = &replacement.output;
            points_of_sample(metrics->points, report, sample);
            metrics->output = NULL;
            replacement_close(&replacement, &report->failure);
        }
    }
}

static void close_metrics(Report *report)
{
    Metrics *metrics = report->state;
    if (metrics->backfill != NULL) {
        if (report->written > 0 && !report_has_failed(report) &&
            backfill_write(metrics->backfill, &metrics->families, &report->output,
                           &report->failure)) {
            buffer_append_string(&report->output.buffer, "# EOF\n");
        }
        backfill_free(metrics->backfill);
    }
    points_free(metrics->points);
    families_free(&metrics->families);
    free(metrics);
}

const Format openmetrics_format = {
    "openmetrics",
    .usual_tables = usual_metric_tables,
    .opens_output_itself = keeps_file_current,
    .open = open_metrics,
    .write = write_sample,
    .close = close_metrics,
};
