// An external sort. Whenever memory is full, its series go to the spool in order, as a run; at the
// end the runs are merged. Runs follow one another in time, so a series' points stay in order.
#include "ui/report/metrics/backfill.h"

#include "ui/report/plain.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

// Every run repeats the labels, so where one sample fills the memory, a run still gets a dozen.
enum { LEAST_MEMORY_BYTES = 4 << 20, MEMORY_PER_FIRST_SAMPLE = 3 };

typedef struct TimedValue {
    int64_t milliseconds;
    double value;
} TimedValue;

// In the spool, the labels and then the values follow it.
typedef struct SeriesHead {
    size_t family;
    size_t label_bytes;
    size_t value_count;
} SeriesHead;

typedef struct MetricSeries {
    size_t family;
    Buffer labels;
    ARRAY_OF(TimedValue) values;
} MetricSeries;

// Where the merge stands in one run.
typedef struct SortedRun {
    off_t offset; // of the current series' values
    off_t end;
    bool has_ended;
    size_t value_count;
    MetricSeries current; // without its values
} SortedRun;

struct Backfill {
    KeyMap series;
    size_t held_bytes;
    size_t most_bytes; // for this run; 0 before its first sample
    Output spool;
    char *spool_folder; // NULL until there is a spool
    off_t spooled_bytes;
    ARRAY_OF(SortedRun) runs;
};

Backfill *backfill_new(void)
{
    return NEW(Backfill);
}

static void free_series(void *item)
{
    MetricSeries *series = item;
    buffer_free(&series->labels);
    free(series->values.items);
    free(series);
}

void backfill_free(Backfill *backfill)
{
    for (size_t index = 0; index < backfill->runs.count; index++) {
        buffer_free(&backfill->runs.items[index].current.labels);
    }
    if (backfill->spool_folder != NULL && backfill->spool.descriptor >= 0) {
        close(backfill->spool.descriptor);
    }
    buffer_free(&backfill->spool.buffer);
    key_map_free(&backfill->series, free_series);
    free(backfill->spool_folder);
    free(backfill->runs.items);
    free(backfill);
}

void backfill_add(Backfill *backfill, const Point *point, int64_t milliseconds)
{
    const Key key = {point->labels_hash, point->family};
    MetricSeries *series = key_map_get(&backfill->series, key);
    if (series == NULL) {
        series = NEW(MetricSeries);
        series->family = point->family;
        buffer_append(&series->labels, point->labels.bytes, point->labels.length);
        key_map_put(&backfill->series, key, series);
        backfill->held_bytes += sizeof *series + point->labels.length;
    }
    ARRAY_PUSH(&series->values, (TimedValue){milliseconds, point->value});
    backfill->held_bytes += sizeof(TimedValue);
}

static int compare_series(const MetricSeries *left, const MetricSeries *right)
{
    if (left->family != right->family) {
        return COMPARE(left->family, right->family);
    }
    const size_t common = MIN(left->labels.length, right->labels.length);
    const int order = common > 0 ? memcmp(left->labels.bytes, right->labels.bytes, common) : 0;
    return order != 0 ? order : COMPARE(left->labels.length, right->labels.length);
}

static int compare_pointed_series(const void *left, const void *right)
{
    return compare_series(*(MetricSeries *const *)left, *(MetricSeries *const *)right);
}

typedef ARRAY_OF(MetricSeries *) SeriesList;

static SeriesList held_in_order(const Backfill *backfill)
{
    SeriesList list = {};
    size_t cursor = 0;
    for (MetricSeries *series; (series = key_map_next(&backfill->series, &cursor)) != NULL;) {
        ARRAY_PUSH(&list, series);
    }
    ARRAY_SORT(&list, compare_pointed_series);
    return list;
}

static bool fail_spool(const Backfill *backfill, Error *error)
{
    return fail(error, "cannot keep a temporary file in %s: %m; TMPDIR names another folder",
                backfill->spool_folder);
}

// Not in /tmp, which is often memory.
static bool open_spool(Backfill *backfill, Error *error)
{
    const char *folder = secure_getenv("TMPDIR");
    backfill->spool_folder = copy_string(folder != NULL && *folder != '\0' ? folder : "/var/tmp");
    char *path = format_string("%s/usetop-XXXXXX", backfill->spool_folder);
    backfill->spool.descriptor = mkostemp(path, O_CLOEXEC);
    const bool is_open =
        (backfill->spool.descriptor >= 0 && unlink(path) == 0) || fail_spool(backfill, error);
    free(path);
    return is_open;
}

static void spool_bytes(Backfill *backfill, const void *bytes, size_t count)
{
    buffer_append(&backfill->spool.buffer, bytes, count);
    backfill->spooled_bytes += (off_t)count;
    output_flush_if_full(&backfill->spool);
}

static bool spool_run(Backfill *backfill, Error *error)
{
    if (backfill->spool_folder == NULL && !open_spool(backfill, error)) {
        return false;
    }
    const off_t start = backfill->spooled_bytes;
    const SeriesList list = held_in_order(backfill);
    for (size_t index = 0; index < list.count; index++) {
        const MetricSeries *series = list.items[index];
        const SeriesHead head = {series->family, series->labels.length, series->values.count};
        spool_bytes(backfill, &head, sizeof head);
        spool_bytes(backfill, series->labels.bytes, head.label_bytes);
        spool_bytes(backfill, series->values.items, head.value_count * sizeof(TimedValue));
    }
    free(list.items);
    key_map_free(&backfill->series, free_series);
    backfill->held_bytes = backfill->most_bytes = 0;
    ARRAY_PUSH(&backfill->runs, (SortedRun){start, backfill->spooled_bytes});
    output_flush(&backfill->spool);
    errno = backfill->spool.error_number;
    return errno == 0 || fail_spool(backfill, error);
}

bool backfill_make_room(Backfill *backfill, Error *error)
{
    if (backfill->most_bytes == 0) {
        backfill->most_bytes =
            MAX(MEMORY_PER_FIRST_SAMPLE * backfill->held_bytes, LEAST_MEMORY_BYTES);
    }
    return backfill->held_bytes < backfill->most_bytes || spool_run(backfill, error);
}

typedef struct Writer {
    const Families *families;
    Output *output;
    const Family *family; // the last one to get its heading
    Buffer lead;
} Writer;

static void write_values(Writer *writer, MetricSeries *series, const TimedValue values[],
                         size_t count)
{
    Buffer *out = &writer->output->buffer;
    const Family *family = &writer->families->all.items[series->family];
    if (writer->family != family) {
        writer->family = family;
        family_append_heading(out, family, DIALECT_OPENMETRICS);
    }
    writer->lead.length = 0;
    family_append_series(&writer->lead, family, buffer_span(&series->labels));
    for (size_t index = 0; index < count; index++) {
        buffer_append(out, writer->lead.bytes, writer->lead.length);
        plain_append_value(out, UNIT_NUMBER, values[index].value);
        buffer_append_byte(out, ' ');
        plain_append_value(out, UNIT_NUMBER, (double)values[index].milliseconds / 1000);
        buffer_append_byte(out, '\n');
        output_flush_if_full(writer->output);
    }
}

static bool read_run(const Backfill *backfill, SortedRun *run, void *bytes, size_t count)
{
    errno = EIO; // What a short read means.
    const bool is_read =
        pread(backfill->spool.descriptor, bytes, count, run->offset) == (ssize_t)count;
    run->offset += (off_t)count;
    return is_read;
}

static bool advance_run(const Backfill *backfill, SortedRun *run)
{
    SeriesHead head = {};
    run->has_ended = run->offset == run->end;
    if (run->has_ended || !read_run(backfill, run, &head, sizeof head)) {
        return run->has_ended;
    }
    Buffer *labels = &run->current.labels;
    labels->length = 0;
    char *room = buffer_reserve(labels, head.label_bytes);
    labels->length = head.label_bytes;
    run->current.family = head.family;
    run->value_count = head.value_count;
    return read_run(backfill, run, room, head.label_bytes);
}

// The earliest of the runs whose current series comes first. NULL when all have ended.
static SortedRun *foremost_run(const Backfill *backfill)
{
    SortedRun *foremost = NULL;
    for (size_t index = 0; index < backfill->runs.count; index++) {
        SortedRun *run = &backfill->runs.items[index];
        if (!run->has_ended &&
            (foremost == NULL || compare_series(&run->current, &foremost->current) < 0)) {
            foremost = run;
        }
    }
    return foremost;
}

// Writes the current series of `first`, from it and from the later runs that have it too.
static bool merge_series(const Backfill *backfill, SortedRun *first, MetricSeries *merged,
                         Writer *writer)
{
    merged->family = first->current.family;
    merged->labels.length = 0;
    buffer_append(&merged->labels, first->current.labels.bytes, first->current.labels.length);
    for (SortedRun *run = first; run < backfill->runs.items + backfill->runs.count; run++) {
        if (run->has_ended || compare_series(&run->current, merged) != 0) {
            continue;
        }
        const size_t count = run->value_count;
        ARRAY_RESERVE(&merged->values, count);
        if (!read_run(backfill, run, merged->values.items, count * sizeof(TimedValue)) ||
            !advance_run(backfill, run)) {
            return false;
        }
        write_values(writer, merged, merged->values.items, count);
    }
    return true;
}

static bool merge_runs(Backfill *backfill, Writer *writer, Error *error)
{
    bool is_read = true;
    for (size_t index = 0; is_read && index < backfill->runs.count; index++) {
        is_read = advance_run(backfill, &backfill->runs.items[index]);
    }
    MetricSeries *merged = NEW(MetricSeries);
    for (SortedRun *run;
         is_read && writer->output->error_number == 0 && (run = foremost_run(backfill)) != NULL;) {
        is_read = merge_series(backfill, run, merged, writer);
    }
    is_read = is_read || fail_spool(backfill, error);
    free_series(merged);
    return is_read;
}

bool backfill_write(Backfill *backfill, const Families *families, Output *output, Error *error)
{
    Writer writer = {families, output};
    bool is_written = true;
    if (backfill->runs.count > 0) {
        is_written = spool_run(backfill, error) && merge_runs(backfill, &writer, error);
    } else {
        const SeriesList list = held_in_order(backfill);
        for (size_t index = 0; index < list.count; index++) {
            MetricSeries *series = list.items[index];
            write_values(&writer, series, series->values.items, series->values.count);
        }
        free(list.items);
    }
    buffer_free(&writer.lead);
    return is_written;
}
