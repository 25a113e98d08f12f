#include "model/periods/window.h"

#include "model/periods/merge.h"
#include "model/periods/trails.h"
#include "model/sample_parts.h"
#include "tables/catalog.h"
#include "tables/collector.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    TABLE_BUDGET_BYTES = 768 * 1024,
    // Rules need this many intervals to tell a state from a moment, whatever that costs.
    MIN_SAMPLES = 3,
};

typedef struct CachedSpan {
    size_t count;
    Sample *sample;
} CachedSpan;

// What reading a window leaves behind in it.
typedef struct Memo {
    ARRAY_OF(CachedSpan) spans;
    Trails trails;
} Memo;

struct Window {
    Reach reach;
    Sample *latest;
    Sample *past[WINDOW_MAX_SAMPLES]; // a ring of extracts, the newest at `end` - 1
    size_t end;
    size_t count;
    size_t table_bytes[MAX_TABLES];
    size_t table_depth[MAX_TABLES]; // how many of the newest extracts still hold its rows
    Memo *memo;
};

// Age 0 is the latest sample.
static Sample *extract_at(const Window *window, size_t age)
{
    return window->past[(window->end + WINDOW_MAX_SAMPLES - age) % WINDOW_MAX_SAMPLES];
}

const Sample *window_sample(const Window *window, size_t age)
{
    return age == 0 ? window->latest : extract_at(window, age);
}

static size_t bytes_of(const Sample *extract, const TableType *type)
{
    return sample_table(extract, type)->count * (row_bytes(type) + sizeof(Reading));
}

// Beyond what the rules read of threads, their rows only give a graph something to begin with.
static size_t budget_bytes(const Window *window, const TableType *type)
{
    const bool has_spare_rows =
        type == &thread_table &&
        window->table_depth[type->id] > window_count_within(window, window->reach.thread_seconds);
    return has_spare_rows ? TABLE_BUDGET_BYTES / 2 : TABLE_BUDGET_BYTES;
}

static void drop_oldest_rows(Window *window, const TableType *type)
{
    Sample *extract = extract_at(window, window->table_depth[type->id]--);
    window->table_bytes[type->id] -= bytes_of(extract, type);
    sample_drop_rows(extract, type);
}

static void drop_oldest(Window *window)
{
    for (size_t id = 0; id < all_tables_count; id++) {
        if (window->table_depth[id] == window->count) {
            drop_oldest_rows(window, all_tables[id]);
        }
    }
    sample_free(extract_at(window, window->count--));
    trails_shorten(&window->memo->trails, window->count);
}

static void remember(Window *window, const Sample *sample)
{
    if (window->count + 1 == WINDOW_MAX_SAMPLES) {
        drop_oldest(window);
    }
    // Every collector's row moves in every sample, and only the latest is ever read.
    Sample *extract = sample_extract_moved(sample, table_bit(&collector_table));
    trails_extend(&window->memo->trails, sample, extract);
    window->past[window->end] = extract;
    window->end = (window->end + 1) % WINDOW_MAX_SAMPLES;
    window->count++;
    for (size_t id = 0; id < all_tables_count; id++) {
        window->table_bytes[id] += bytes_of(extract, all_tables[id]);
        window->table_depth[id]++;
    }
}

static void keep_to_budgets(Window *window)
{
    for (size_t id = 0; id < all_tables_count; id++) {
        while (window->table_bytes[id] > budget_bytes(window, all_tables[id]) &&
               window->table_depth[id] >= MIN_SAMPLES) {
            drop_oldest_rows(window, all_tables[id]);
        }
    }
}

static void forget_spans(Window *window)
{
    while (window->memo->spans.count > 0) {
        sample_free(window->memo->spans.items[--window->memo->spans.count].sample);
    }
}

static void forget_past(Window *window, size_t kept_extracts)
{
    while (window->count > kept_extracts) {
        drop_oldest(window);
    }
}

// One interval lies beyond the reach, and shows that the window is full.
static void forget_what_is_out_of_reach(Window *window)
{
    const size_t within_seconds = window_count_within(window, window->reach.seconds);
    forget_past(window, MAX(MAX(within_seconds, window->reach.samples), (size_t)MIN_SAMPLES));
}

Window *window_new(void)
{
    Window *window = NEW(Window);
    window->reach = (Reach){INFINITY, WINDOW_MAX_SAMPLES, INFINITY};
    window->memo = NEW(Memo);
    return window;
}

void window_free(Window *window)
{
    if (window == NULL) {
        return;
    }
    forget_spans(window);
    forget_past(window, 0);
    sample_free(window->latest);
    free(window->memo->spans.items);
    trails_clear(&window->memo->trails);
    free(window->memo);
    free(window);
}

void window_set_reach(Window *window, Reach reach)
{
    window->reach = reach;
}

Sample *window_advance(Window *window, const Snapshot *snapshot)
{
    forget_spans(window);
    if (!sample_leads_to(window->latest, snapshot)) {
        forget_past(window, 0);
    } else if (sample_has_interval(window->latest)) {
        remember(window, window->latest);
    }
    window->latest = sample_replace(window->latest, snapshot);
    forget_what_is_out_of_reach(window);
    keep_to_budgets(window);
    return window->latest;
}

const Sample *window_latest(const Window *window)
{
    return window->latest;
}

size_t window_count(const Window *window)
{
    return window->latest != NULL && sample_has_interval(window->latest) ? window->count + 1 : 0;
}

static double seconds_of_latest(const Window *window, size_t count)
{
    double seconds = 0;
    for (size_t age = 0; age < count; age++) {
        seconds += sample_seconds(window_sample(window, age));
    }
    return seconds;
}

double window_seconds(const Window *window)
{
    return seconds_of_latest(window, window_count(window));
}

double window_seconds_with_rows(const Window *window, const TableType *type)
{
    return seconds_of_latest(window, MIN(window->table_depth[type->id] + 1, window_count(window)));
}

size_t window_count_within(const Window *window, double seconds)
{
    size_t count = 0;
    for (double covered = 0; count < window_count(window); count++) {
        const double length = sample_seconds(window_sample(window, count));
        if (count > 0 && covered + length / 2 > seconds) {
            break;
        }
        covered += length;
    }
    return count;
}

const Sample *window_span(const Window *window, double seconds)
{
    const size_t count = window_count_within(window, seconds);
    if (count <= 1) {
        return window->latest;
    }
    for (size_t index = 0; index < window->memo->spans.count; index++) {
        if (window->memo->spans.items[index].count == count) {
            return window->memo->spans.items[index].sample;
        }
    }
    const Sample *parts[WINDOW_MAX_SAMPLES];
    for (size_t age = 0; age < count; age++) {
        parts[count - 1 - age] = window_sample(window, age);
    }
    Sample *span = sample_merge(parts, count);
    ARRAY_PUSH(&window->memo->spans, (CachedSpan){count, span});
    return span;
}

// Walks back in time. `*state` is the row as it was at the end of that interval, and becomes the
// row as it was at its start: an extract that lacks the row says that it was at rest.
static Reading step_back(const Window *window, size_t age, const Row *row, const Trail *trail,
                         const Row **state)
{
    const Sample *sample = window_sample(window, age);
    const Readings *readings = sample_table(sample, row->type);
    const bool is_on_trail = trail != NULL && age > 0 && age <= trail->past.count;
    const Reading *found =
        is_on_trail ? &trail->past.items[age - 1] : sample_find(sample, row->type, row->key);
    if (found != NULL) {
        *state = readings->is_repeated ? found->now : found->before;
        return *found;
    }
    const Row *at_rest = readings->only_moved ? *state : NULL;
    return (Reading){sample, at_rest, at_rest, readings->seconds};
}

// A row in the last `count` intervals, newest first. `now` is NULL where it is not known.
static void trace_row(const Window *window, const Row *row, Reading readings[], size_t count)
{
    const Trail *trail = trails_find(&window->memo->trails, row);
    const Row *state = NULL;
    for (size_t age = 0; age < count; age++) {
        readings[age] = step_back(window, age, row, trail, &state);
    }
    trails_note(&window->memo->trails, row, readings, count);
}

void window_series(const Window *window, const Reading *row, const Field *field, double values[],
                   size_t count)
{
    const bool is_of_one = field->table->shape == TABLE_OF_ONE;
    const size_t known = is_of_one || row != NULL ? MIN(count, window_count(window)) : 0;
    Reading readings[WINDOW_MAX_SAMPLES];
    if (!is_of_one && known > 0) {
        trace_row(window, row->now, readings, known);
    }
    for (size_t age = 0; age < count; age++) {
        double value = NAN;
        if (age < known && is_of_one) {
            value = sample_number(window_sample(window, age), field);
        } else if (age < known && readings[age].now != NULL) {
            value = reading_number(&readings[age], field);
        }
        values[count - 1 - age] = value;
    }
}

Trend window_trend(const Window *window, const Reading *row, const Field *field, double seconds)
{
    double values[WINDOW_MAX_SAMPLES];
    const size_t count = window_count_within(window, seconds);
    window_series(window, row, field, values, count);
    Trend trend = {NAN, NAN, NAN, NAN, NAN, NAN};
    double weighted = 0;
    double weights = 0;
    double since_first = 0;
    for (size_t index = 0; index < count; index++) {
        const double value = values[index];
        const double length = sample_seconds(window_sample(window, count - 1 - index));
        since_first += trend.count > 0 ? length : 0;
        if (isnan(value)) {
            continue;
        }
        trend.rises += value > trend.last;
        trend.falls += value < trend.last;
        trend.first = trend.count++ == 0 ? value : trend.first;
        trend.last = value;
        trend.lowest = fmin(trend.lowest, value);
        trend.highest = fmax(trend.highest, value);
        trend.seconds = since_first;
        weighted += value * length;
        weights += length;
    }
    trend.mean = divide(weighted, weights);
    return trend;
}
