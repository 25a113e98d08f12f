#include "time/window.h"

#include "base/clock.h"
#include "model/outline.h"
#include "model/sample_parts.h"
#include "tables/collector.h"
#include "time/period.h"
#include "time/row_log.h"

#include <stdlib.h>
#include <sys/param.h>

// Rules need this many intervals to tell a state from a moment, however long they are.
static constexpr size_t LEAST_INTERVALS = 3;
static constexpr size_t MOST_INTERVALS = UINT16_MAX / 2;
static constexpr size_t INTERVALS_BETWEEN_TRIMS = 8;
// What one table may keep for graphs alone, in rows times intervals.
static constexpr size_t GRAPH_CHANGES = 1 << 16;

typedef struct Interval {
    Outline *outline;  // NULL for the latest, whose sample is still whole
    Severity severity; // of the others
    int64_t start_nanoseconds;
    TableSet repeated_tables;
    float table_seconds[TABLE_COUNT]; // 0 where one has no rates
} Interval;

typedef struct TableLog {
    KeyMap rows;  // of RowLog
    size_t depth; // for how many intervals they are complete
} TableLog;

struct Window {
    double reach_seconds;
    size_t graph_samples;
    Sample *latest;
    Sample *view;                   // of the outlines
    ARRAY_OF(Interval *) intervals; // oldest first
    IntervalNumber now;
    TableLog tables[TABLE_COUNT];
};

static const Interval *interval_at(const Window *window, size_t age)
{
    return window->intervals.items[window->intervals.count - 1 - age];
}

static int64_t end_of(const Window *window, size_t age)
{
    return age == 0 ? window->latest->moment.uptime_nanoseconds
                    : interval_at(window, age - 1)->start_nanoseconds;
}

// It lasts until the next call.
static const Sample *sample_at(const Window *window, size_t age)
{
    return age == 0 ? window->latest
                    : outline_show(interval_at(window, age)->outline, window->view);
}

static double seconds_at(const Window *window, size_t age, const TableType *type)
{
    return interval_at(window, age)->table_seconds[type->id];
}

static bool is_repeated_at(const Window *window, size_t age, const TableType *type)
{
    return (interval_at(window, age)->repeated_tables & table_bit(type)) != 0;
}

static void trim_table(TableLog *table, IntervalNumber now, size_t count)
{
    ARRAY_OF(Key) spent = {};
    size_t cursor = 0;
    for (RowLog *log; (log = key_map_next(&table->rows, &cursor)) != NULL;) {
        const Key key = log->latest->key;
        if (!row_log_trim(log, now, count)) {
            ARRAY_PUSH(&spent, key);
        }
    }
    for (size_t index = 0; index < spent.count; index++) {
        free(key_map_remove(&table->rows, spent.items[index]));
    }
    free(spent.items);
    key_map_shrink(&table->rows);
    table->depth = MIN(table->depth, count);
}

static void keep_intervals(Window *window, size_t count)
{
    Interval **intervals = window->intervals.items;
    const size_t spent = window->intervals.count - MIN(count, window->intervals.count);
    for (size_t index = 0; index < spent; index++) {
        outline_free(intervals[index]->outline);
        free(intervals[index]);
    }
    if (spent > 0) {
        window->intervals.count -= spent;
        memmove(intervals, intervals + spent, window->intervals.count * sizeof *intervals);
    }
}

static void forget_all(Window *window)
{
    keep_intervals(window, 0);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        trim_table(&window->tables[id], window->now, 0);
    }
}

// One interval lies beyond the reach, and shows that there is more past than a rule asked for.
static void forget_what_is_out_of_reach(Window *window)
{
    const size_t within = window_count_within(window, window->reach_seconds);
    const size_t needed = MIN(MAX(within, LEAST_INTERVALS) + 1, MOST_INTERVALS);
    keep_intervals(window, MAX(needed, window->graph_samples));
    // The tables take turns, so that no refresh pays for all.
    for (size_t id = window->now % INTERVALS_BETWEEN_TRIMS; id < TABLE_COUNT;
         id += INTERVALS_BETWEEN_TRIMS) {
        TableLog *table = &window->tables[id];
        const size_t for_graphs = GRAPH_CHANGES / (table->rows.count + 1);
        trim_table(table, window->now, MAX(needed, MIN(for_graphs, window->graph_samples)));
    }
}

static void log_table(TableLog *table, const Readings *rows, IntervalNumber now)
{
    table->depth++;
    if (rows->seconds == 0) {
        trim_table(table, now, 0);
        table->depth = rows->is_present;
    }
    for (size_t index = 0; readings_are_fresh(rows) && index < rows->moved_count; index++) {
        const Reading *reading = moved_reading_in_walk(rows, index);
        row_log_add(key_map_get_or_add(&table->rows, reading->now->key, sizeof(RowLog)), reading,
                    now);
    }
}

// Every collector's row moves in every sample, and only the latest is ever read.
static void log_latest(Window *window, int64_t start_nanoseconds)
{
    Interval *interval = NEW(Interval);
    interval->start_nanoseconds = start_nanoseconds;
    ARRAY_PUSH(&window->intervals, interval);
    window->now++;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const bool is_absent = window->latest->tables[id] == NULL && window->tables[id].depth == 0;
        if (!is_absent && all_tables[id] != &collector_table) {
            const Readings *rows = sample_table(window->latest, all_tables[id]);
            interval->table_seconds[id] = (float)rows->seconds;
            if (rows->is_repeated) {
                interval->repeated_tables |= table_bit(all_tables[id]);
            }
            log_table(&window->tables[id], rows, window->now);
        }
    }
}

Window *window_new(void)
{
    Window *window = NEW(Window);
    window->view = outline_view_new();
    window_set_reach(window, 0, MAX_GRAPH_SAMPLES);
    return window;
}

void window_free(Window *window)
{
    if (window != NULL) {
        forget_all(window);
        sample_free(window->latest);
        outline_view_free(window->view);
        free(window->intervals.items);
        free(window);
    }
}

void window_set_reach(Window *window, double seconds, size_t graph_samples)
{
    window->reach_seconds = seconds;
    window->graph_samples = MIN(graph_samples, (size_t)MAX_GRAPH_SAMPLES);
}

// Findings stand in the order of their severity.
static Severity severity_in(const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    return findings->count > 0 ? (Severity)row_number(findings->items[0].now, FINDING_SEVERITY)
                               : SEVERITY_NOTE;
}

Sample *window_advance(Window *window, const Snapshot *snapshot)
{
    if (!sample_leads_to(window->latest, snapshot)) {
        forget_all(window);
    } else if (window->intervals.count > 0) {
        Interval *last = window->intervals.items[window->intervals.count - 1];
        last->outline = outline_new(window->latest, ~table_bit(&collector_table));
        last->severity = severity_in(window->latest);
    }
    const int64_t start_nanoseconds =
        window->latest != NULL ? sample_moment(window->latest)->uptime_nanoseconds : 0;
    window->latest = sample_replace(window->latest, snapshot);
    if (sample_has_interval(window->latest)) {
        log_latest(window, start_nanoseconds);
        forget_what_is_out_of_reach(window);
    }
    return window->latest;
}

const Sample *window_latest(const Window *window)
{
    return window->latest;
}

size_t window_count(const Window *window)
{
    return window->intervals.count;
}

static int64_t nanoseconds_of(const Window *window, size_t count)
{
    return count > 0 ? end_of(window, 0) - interval_at(window, count - 1)->start_nanoseconds : 0;
}

double window_seconds_of(const Window *window, size_t count)
{
    return seconds_from_nanoseconds(nanoseconds_of(window, MIN(count, window_count(window))));
}

// An interval counts if its middle lies within the time.
size_t window_count_within(const Window *window, double seconds)
{
    const double limit = seconds * NANOSECONDS_PER_SECOND;
    size_t least = MIN(window_count(window), 1);
    for (size_t most = window_count(window); least < most;) {
        const size_t count = most - (most - least) / 2;
        if ((double)(nanoseconds_of(window, count - 1) + nanoseconds_of(window, count)) >
            2 * limit) {
            most = count - 1;
        } else {
            least = count;
        }
    }
    return least;
}

double window_seconds_within(const Window *window, double seconds)
{
    return window_seconds_of(window, window_count_within(window, seconds));
}

size_t window_serial(const Window *window)
{
    return window->now;
}

Severity window_severity(const Window *window, size_t first_age, size_t end_age)
{
    Severity gravest = SEVERITY_NOTE;
    for (size_t age = first_age; age < MIN(end_age, window_count(window)); age++) {
        const Severity severity =
            age == 0 ? severity_in(window->latest) : interval_at(window, age)->severity;
        gravest = MAX(gravest, severity);
    }
    return gravest;
}

bool window_has_moved(const Window *window, const Reading *row)
{
    return key_map_get(&window->tables[row->now->type->id].rows, row->now->key) != NULL;
}

static Reading step_back(const Window *window, Rewind *rewind, const TableType *type,
                         size_t age_limit)
{
    const double seconds = seconds_at(window, rewind_next_age(rewind), type);
    Reading reading = rewind_step(rewind, age_limit);
    reading.seconds = seconds;
    return reading;
}

static TableSums sum_table(const Window *window, const TableType *type, size_t count)
{
    const TableLog *table = &window->tables[type->id];
    TableSums sums = {type};
    count = MIN(count, table->depth);
    for (size_t age = 0; age < count; age++) {
        if (is_repeated_at(window, age, type)) {
            continue;
        }
        const Reading *total = type->totalled ? sample_total(sample_at(window, age), type) : NULL;
        sums.seconds += seconds_at(window, age, type);
        if (total != NULL) {
            sum_add_earlier(&sums.total, total, seconds_at(window, age, type));
        }
    }
    size_t cursor = 0;
    for (const RowLog *log; (log = key_map_next(&table->rows, &cursor)) != NULL;) {
        Sum sum = {};
        Rewind rewind;
        for (rewind_begin(&rewind, log, window->now); rewind_next_age(&rewind) < count;) {
            const Reading reading = step_back(window, &rewind, type, count);
            sum_add_earlier(&sum, &reading, reading.seconds);
        }
        if (sum.now != NULL) {
            ARRAY_PUSH(&sums.rows, sum);
        }
    }
    return sums;
}

static void sum_into_period(Sample *period, const TableType *type, const TableSource *source)
{
    const Window *window = source->origin;
    TableSums sums = sum_table(window, type, source->intervals);
    sample_put_sums(period, &sums, window->latest);
}

Sample *window_period(const Window *window, double seconds)
{
    const size_t count = window_count_within(window, seconds);
    Sample *period = sample_blank(sample_moment(window->latest), window_seconds_of(window, count));
    period->source = (TableSource){sum_into_period, ~bulky_tables(), window, count};
    return period;
}

// Newest first, as far back as the table is known.
static void trace_row(const Window *window, const Row *row, const Field *field, double values[],
                      size_t count)
{
    const TableLog *table = &window->tables[row->type->id];
    const RowLog *log = key_map_get(&table->rows, row->key);
    const RowLog at_rest = {row};
    Rewind rewind;
    rewind_begin(&rewind, log != NULL ? log : &at_rest, window->now);
    bool is_there = sample_find(window->latest, row->type, row->key) != NULL;
    for (size_t age = 0; age < MIN(count, table->depth) && rewind.state != NULL; age++) {
        const double seconds = seconds_at(window, age, row->type);
        Reading reading = {NULL, rewind.state, seconds > 0 ? rewind.state : NULL, seconds};
        if (rewind_next_age(&rewind) == age) {
            reading = step_back(window, &rewind, row->type, age);
            is_there = true;
        }
        reading.sample = sample_at(window, age);
        values[age] = is_there ? reading_number(&reading, field) : NAN;
    }
    // A collector that sat an interval out repeats its last figures.
    for (size_t age = MIN(count, table->depth); age-- > 0;) {
        if (is_repeated_at(window, age, row->type)) {
            values[age] = age + 1 < count ? values[age + 1] : NAN;
        }
    }
}

Series window_series(const Window *window, const Reading *row, const Field *field, size_t count)
{
    count = MIN(count, window_count(window));
    double *values = allocate_zeroed(count + 1, sizeof *values);
    const bool is_of_one =
        field->table->shape == TABLE_OF_ONE && (row == NULL || row->now->type->extends == NULL);
    for (size_t age = 0; age < count; age++) {
        values[age] = is_of_one ? sample_number(sample_at(window, age), field) : NAN;
    }
    if (!is_of_one && row != NULL) {
        trace_row(window, row->now, field, values, count);
    }
    Series series = {};
    ARRAY_RESERVE(&series.buckets, count);
    for (size_t age = count; age-- > 0;) {
        series_add(&series, values[age],
                   seconds_from_nanoseconds(end_of(window, age) -
                                            interval_at(window, age)->start_nanoseconds));
    }
    free(values);
    return series;
}
