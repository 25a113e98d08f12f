#include "time/window.h"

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

// How a table was read in one interval.
typedef struct TableRead {
    float seconds; // 0 where it has no rates
    bool is_repeated;
} TableRead;

typedef struct Interval {
    Sample *sample;    // whole for the latest, and an outline for the others
    Severity severity; // of the others
    TableRead reads[TABLE_COUNT];
} Interval;

typedef struct TableLog {
    KeyMap rows;  // of RowLog
    size_t depth; // for how many intervals they are complete
} TableLog;

struct Window {
    double reach_seconds;
    size_t graph_samples;
    Sample *latest;
    ARRAY_OF(Interval *) intervals; // oldest first
    IntervalNumber now;
    TableLog tables[TABLE_COUNT];
};

static const Interval *interval_at(const Window *window, size_t age)
{
    return window->intervals.items[window->intervals.count - 1 - age];
}

static void trim_table(TableLog *table, IntervalNumber now, size_t count)
{
    KeyMap kept = {};
    size_t cursor = 0;
    for (RowLog *log; (log = key_map_next(&table->rows, &cursor)) != NULL;) {
        if (row_log_trim(log, now, count)) {
            key_map_put(&kept, log->latest->key, log);
        } else {
            free(log);
        }
    }
    key_map_free(&table->rows, NULL);
    *table = (TableLog){kept, MIN(table->depth, count)};
}

static void keep_intervals(Window *window, size_t count)
{
    Interval **intervals = window->intervals.items;
    const size_t spent = window->intervals.count - MIN(count, window->intervals.count);
    for (size_t index = 0; index < spent; index++) {
        if (intervals[index]->sample != window->latest) {
            sample_free(intervals[index]->sample);
        }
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
        const Reading *reading = moved_reading(rows, index);
        RowLog *log = key_map_get(&table->rows, reading->now->key);
        if (log == NULL) {
            log = NEW(RowLog);
            key_map_put(&table->rows, reading->now->key, log);
        }
        row_log_add(log, reading, now);
    }
}

// Every collector's row moves in every sample, and only the latest is ever read.
static void log_latest(Window *window)
{
    Interval *interval = NEW(Interval);
    interval->sample = window->latest;
    ARRAY_PUSH(&window->intervals, interval);
    window->now++;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (all_tables[id] != &collector_table) {
            const Readings *rows = sample_table(window->latest, all_tables[id]);
            interval->reads[id] = (TableRead){(float)rows->seconds, rows->is_repeated};
            log_table(&window->tables[id], rows, window->now);
        }
    }
}

Window *window_new(void)
{
    Window *window = NEW(Window);
    window_set_reach(window, 0, MAX_GRAPH_SAMPLES);
    return window;
}

void window_free(Window *window)
{
    if (window != NULL) {
        forget_all(window);
        sample_free(window->latest);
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
        last->sample = sample_outline(window->latest);
        last->severity = severity_in(window->latest);
    }
    window->latest = sample_replace(window->latest, snapshot);
    if (sample_has_interval(window->latest)) {
        log_latest(window);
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

size_t window_count_within(const Window *window, double seconds)
{
    size_t count = 0;
    for (double covered = 0; count < window_count(window); count++) {
        const double length = sample_seconds(interval_at(window, count)->sample);
        if (count > 0 && covered + length / 2 > seconds) {
            break;
        }
        covered += length;
    }
    return count;
}

double window_seconds_of(const Window *window, size_t count)
{
    double covered = 0;
    for (size_t age = MIN(count, window_count(window)); age-- > 0;) {
        covered += sample_seconds(interval_at(window, age)->sample);
    }
    return covered;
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
    const Interval *interval = interval_at(window, rewind_next_age(rewind));
    Reading reading = rewind_step(rewind, age_limit);
    reading.sample = interval->sample;
    reading.seconds = interval->reads[type->id].seconds;
    return reading;
}

static TableSums sum_table(const Window *window, const TableType *type, size_t count)
{
    const TableLog *table = &window->tables[type->id];
    TableSums sums = {type};
    count = MIN(count, table->depth);
    for (size_t age = 0; age < count; age++) {
        const Interval *interval = interval_at(window, age);
        const TableRead read = interval->reads[type->id];
        const Reading *total = sample_total(interval->sample, type);
        sums.seconds += read.is_repeated ? 0 : read.seconds;
        if (total != NULL && !read.is_repeated) {
            sum_add_earlier(&sums.total, total, read.seconds);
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

Sample *window_period(const Window *window, double seconds)
{
    const size_t count = window_count_within(window, seconds);
    Sample *period =
        sample_blank(sample_moment(window->latest), window_seconds_within(window, seconds));
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *type = all_tables[id];
        if ((bulky_tables() & table_bit(type)) == 0) {
            TableSums sums = sum_table(window, type, count);
            sample_put_sums(period, &sums, window->latest);
        }
    }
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
        const Interval *interval = interval_at(window, age);
        const double seconds = interval->reads[row->type->id].seconds;
        Reading reading = {interval->sample, rewind.state, seconds > 0 ? rewind.state : NULL,
                           seconds};
        if (rewind_next_age(&rewind) == age) {
            reading = step_back(window, &rewind, row->type, age);
            is_there = true;
        }
        values[age] = is_there ? reading_number(&reading, field) : NAN;
    }
    // A collector that sat an interval out repeats its last figures.
    for (size_t age = MIN(count, table->depth); age-- > 0;) {
        if (interval_at(window, age)->reads[row->type->id].is_repeated) {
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
        values[age] = is_of_one ? sample_number(interval_at(window, age)->sample, field) : NAN;
    }
    if (!is_of_one && row != NULL) {
        trace_row(window, row->now, field, values, count);
    }
    Series series = {};
    ARRAY_RESERVE(&series.buckets, count);
    for (size_t age = count; age-- > 0;) {
        series_add(&series, values[age], sample_seconds(interval_at(window, age)->sample));
    }
    free(values);
    return series;
}
