#include "base/clock.h"
#include "base/search.h"
#include "model/sample_parts.h"

#include <stdlib.h>

enum { USUAL_PEAKS = 8 };

Sample *sample_blank(const Moment *end, double seconds)
{
    Sample *sample = NEW(Sample);
    sample->moment = *end;
    sample->seconds = seconds;
    sample->has_interval = seconds > 0;
    return sample;
}

static SampleTable *add_table(Sample *sample, const TableType *type)
{
    sample->tables[type->id] = NEW(SampleTable);
    sample->tables[type->id]->type = type;
    return sample->tables[type->id];
}

// What is worked out on first use is no change to those who read a sample. NULL if it lacks it.
static SampleTable *table_in(const Sample *sample, const TableType *type)
{
    if (sample->source.fill != NULL && (sample->source.unfilled & table_bit(type)) != 0) {
        Sample *lazy = (Sample *)sample;
        lazy->source.unfilled &= ~table_bit(type);
        lazy->source.fill(lazy, type, &lazy->source);
    }
    return sample->tables[type->id];
}

static void add_reading(SampleTable *table, Reading reading)
{
    if (reading.now != reading.before) {
        ARRAY_PUSH(&table->moved, (uint32_t)table->items.count);
    }
    ARRAY_PUSH(&table->items, reading);
}

// Another sample's reading, as this one's.
static Reading shared(const Sample *sample, Reading reading)
{
    reading.sample = sample;
    reading_retain(&reading);
    return reading;
}

static Reading total_of(const Sample *sample, const Readings *readings, const TableType *type)
{
    Sum sum;
    sum_begin(&sum, type, (Key){});
    for (size_t index = 0; index < readings->count; index++) {
        const Reading *reading = &readings->items[index];
        if (type->counts_in_total == NULL || type->counts_in_total(reading->now)) {
            sum_add_member(&sum, reading);
        }
    }
    return sum_finish(&sum, sample);
}

// Makes what was added visible.
static void publish(SampleTable *table)
{
    table->readings.items = table->items.items;
    table->readings.count = table->items.count;
    table->readings.moved = table->moved.items;
    table->readings.moved_count = table->moved.count;
    table->readings.is_present = true;
}

// Leaves its arrays, and the latest table with the one before it.
static void clear_readings(SampleTable *table)
{
    for (size_t index = 0; table->now == NULL && index < table->items.count; index++) {
        reading_release(&table->items.items[index]);
    }
    table->readings = (Readings){};
    table->items.count = table->moved.count = 0;
}

static void free_table(SampleTable *table)
{
    if (table != NULL) {
        clear_readings(table);
        reading_release(&table->total);
        free(table->items.items);
        free(table->moved.items);
        table_release(table->now);
        table_release(table->before);
        free(table);
    }
}

// The earlier row with the key of `row`, moving `*next` along.
static const Row *match(const Table *before, size_t *next, const Row *row)
{
    for (; *next < table_count(before); ++*next) {
        const Row *old = before->rows.items[*next];
        const int order = key_compare(old->key, row->key);
        if (order >= 0) {
            *next += order == 0;
            return order == 0 ? old : NULL;
        }
    }
    return NULL;
}

// For a row that may have moved.
static void find_before(Reading *reading, const Table *before, size_t *next)
{
    const Row *row = reading->now;
    reading->before = match(before, next, row);
    if (reading->before == NULL) {
        reading->from_zero =
            before != NULL && row->type->starts_from_zero != NULL &&
            row->type->starts_from_zero(row, before, sample_moment(reading->sample));
    } else if (reading->before != row && !reading_is_possible(reading)) {
        reading->before = NULL;
    }
}

static void pair_rows(const Sample *sample, SampleTable *table)
{
    const Table *before = table->before;
    const int64_t nanoseconds =
        before != NULL ? table->now->read_nanoseconds - before->read_nanoseconds : 0;
    const double seconds = at_least_zero(seconds_from_nanoseconds(nanoseconds));
    const size_t count = table->now->rows.count;
    const size_t old_count = table_count(before);
    const Row *const *rows = table->now->rows.items;
    const Row *const *old_rows = before != NULL ? before->rows.items : NULL;
    Reading *readings = ARRAY_RESERVE(&table->items, count);
    size_t next = 0;
    for (size_t index = 0; index < count; index++) {
        readings[index] = (Reading){sample, rows[index], rows[index], seconds};
        // Most rows are shared, and those are matched without touching them.
        if (next < old_count && old_rows[next] == rows[index]) {
            next++;
            continue;
        }
        if (before != NULL) {
            table_prefetch_after(table->now, index);
            table_prefetch_after(before, next);
        }
        find_before(&readings[index], before, &next);
        if (readings[index].before != rows[index]) {
            ARRAY_PUSH(&table->moved, (uint32_t)index);
        }
    }
    table->items.count = count;
    table->readings.seconds = seconds;
    publish(table);
}

bool sample_leads_to(const Sample *previous, const Snapshot *snapshot)
{
    return previous != NULL && previous->snapshot != NULL &&
           moment_continues(&previous->moment, snapshot_moment(snapshot));
}

// While this lasts, its total stays as it is.
static bool is_at_rest(const SampleTable *table)
{
    return table->moved.count == 0 && table->items.count == table_count(table->before);
}

// `last` is the same table in the sample before, or NULL. It may be the sample's own by now.
static void fill_table(Sample *sample, const SampleTable *last, const Table *now)
{
    SampleTable *table = sample->tables[now->type->id];
    table = table != NULL ? table : add_table(sample, now->type);
    const bool follows = last != NULL && now->type->shape != TABLE_OF_FINISHED;
    const bool is_repeated = follows && last->now == now;
    const Table *before = !follows ? NULL : is_repeated ? last->before : last->now;
    const bool was_at_rest = last == table && follows && is_at_rest(table);
    clear_readings(table);
    table_retain(now);
    table_retain(before);
    table_release(table->now);
    table_release(table->before);
    table->now = now;
    table->before = before;
    table->readings.is_repeated = is_repeated;
    pair_rows(sample, table);
    if (was_at_rest && is_at_rest(table)) {
        table->total.sample = sample;
        table->total.seconds = table->readings.seconds;
    } else {
        reading_release(&table->total);
        table->total = (Reading){};
    }
}

// Takes over the tables of `previous`, for the sake of their arrays.
Sample *sample_replace(Sample *previous, const Snapshot *snapshot)
{
    Sample *sample = sample_blank(snapshot_moment(snapshot), 0);
    sample->snapshot = snapshot_retain(snapshot);
    sample->has_interval = sample_leads_to(previous, snapshot);
    if (sample->has_interval) {
        sample->seconds = seconds_from_nanoseconds(sample->moment.uptime_nanoseconds -
                                                   previous->moment.uptime_nanoseconds);
    }
    const Table *const *tables = snapshot_tables(snapshot);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (tables[id] == NULL) {
            continue;
        }
        const SampleTable *last = sample->has_interval ? previous->tables[id] : NULL;
        if (previous != NULL) {
            sample->tables[id] = previous->tables[id];
            previous->tables[id] = NULL;
        }
        fill_table(sample, last, tables[id]);
    }
    sample_free(previous);
    return sample;
}

Sample *sample_new(const Snapshot *snapshot)
{
    return sample_replace(NULL, snapshot);
}

static int compare_sums(const void *left, const void *right)
{
    return key_compare(((const Sum *)left)->now->key, ((const Sum *)right)->now->key);
}

static Reading finish_sum(const Sample *sample, Sum *sum, double table_seconds, bool is_gone)
{
    sum->seconds = table_seconds - sum->blind_seconds;
    Reading reading = sum_finish(sum, sample);
    reading.is_gone = is_gone;
    return reading;
}

void sample_put_sums(Sample *sample, TableSums *sums, const Sample *last)
{
    const Readings *rows = sample_table(last, sums->type);
    if (!rows->is_present && sums->rows.count == 0) {
        sum_free(&sums->total);
        return;
    }
    SampleTable *table = add_table(sample, sums->type);
    table->readings.seconds = sums->seconds > 0 ? sums->seconds : rows->seconds;
    ARRAY_SORT(&sums->rows, compare_sums);
    ARRAY_RESERVE(&table->items, rows->count + sums->rows.count);
    size_t next_sum = 0;
    for (size_t next_row = 0; next_row < rows->count || next_sum < sums->rows.count;) {
        const int order =
            next_sum == sums->rows.count ? 1
            : next_row == rows->count
                ? -1
                : key_compare(sums->rows.items[next_sum].now->key, rows->items[next_row].now->key);
        if (order <= 0) {
            add_reading(
                table, finish_sum(sample, &sums->rows.items[next_sum++], sums->seconds, order < 0));
        } else {
            Reading at_rest = shared(sample, rows->items[next_row]);
            at_rest.seconds =
                at_rest.now == at_rest.before ? table->readings.seconds : at_rest.seconds;
            add_reading(table, at_rest);
        }
        next_row += order >= 0;
    }
    free(sums->rows.items);
    if (sums->total.now != NULL) {
        table->total = finish_sum(sample, &sums->total, sums->seconds, false);
    }
    publish(table);
}

void sample_free(Sample *sample)
{
    if (sample == NULL) {
        return;
    }
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        free_table(sample->tables[id]);
    }
    snapshot_release(sample->snapshot);
    free(sample->peaks.items);
    free(sample);
}

void sample_attach(Sample *sample, const Table *table)
{
    sample->source.unfilled &= ~table_bit(table->type);
    fill_table(sample, NULL, table);
    table_release(table);
}

const Moment *sample_moment(const Sample *sample)
{
    return &sample->moment;
}

double sample_seconds(const Sample *sample)
{
    return sample->seconds;
}

bool sample_has_interval(const Sample *sample)
{
    return sample->has_interval;
}

const Snapshot *sample_snapshot(const Sample *sample)
{
    return sample->snapshot;
}

const Readings *sample_table(const Sample *sample, const TableType *type)
{
    static const Readings none;
    const SampleTable *table = table_in(sample, type);
    return table != NULL ? &table->readings : &none;
}

static bool is_below(const void *reading, const void *key)
{
    return key_compare(((const Reading *)reading)->now->key, *(const Key *)key) < 0;
}

size_t readings_lower_bound(const Readings *readings, Key key)
{
    return count_before(readings->items, readings->count, sizeof(Reading), &key, is_below);
}

// The last reading with the major key of `key` that is not above it.
static const Reading *find_up_to(const Readings *readings, Key key)
{
    const size_t index = readings_lower_bound(readings, key);
    if (index < readings->count && key_equals(readings->items[index].now->key, key)) {
        return &readings->items[index];
    }
    const Reading *below = index > 0 ? &readings->items[index - 1] : NULL;
    return below != NULL && below->now->key.major == key.major ? below : NULL;
}

const Reading *sample_find(const Sample *sample, const TableType *type, Key key)
{
    const Reading *found = find_up_to(sample_table(sample, type), key);
    return found != NULL && key_equals(found->now->key, key) ? found : NULL;
}

const Reading *sample_find_major(const Sample *sample, const TableType *type, uint64_t major)
{
    return find_up_to(sample_table(sample, type), (Key){major, UINT64_MAX});
}

const Reading *sample_only(const Sample *sample, const TableType *type)
{
    const Readings *readings = sample_table(sample, type);
    return readings->count > 0 ? &readings->items[0] : NULL;
}

static bool is_last_up_to(const Readings *readings, size_t index, Key key)
{
    return index < readings->count && readings->items[index].now->key.major == key.major &&
           readings->items[index].now->key.minor <= key.minor &&
           (index + 1 == readings->count ||
            key_compare(readings->items[index + 1].now->key, key) > 0);
}

const Reading *reading_owner(const Reading *reading)
{
    const TableType *type = reading->now->type;
    if (type->owner == NULL) {
        return NULL;
    }
    // Should a pid be used twice in the interval, the owner is the one that started last before.
    const Key key = {type->owner_major_key(reading->now), reading->now->key.minor};
    SampleTable *owners = table_in(reading->sample, type->owner);
    if (owners == NULL) {
        return NULL;
    }
    // A walk through the threads comes to the same process again, or to the next.
    for (size_t index = owners->owner_hint; index <= owners->owner_hint + 1; index++) {
        if (is_last_up_to(&owners->readings, index, key)) {
            owners->owner_hint = index;
            return &owners->readings.items[index];
        }
    }
    const Reading *owner = find_up_to(&owners->readings, key);
    if (owner != NULL) {
        owners->owner_hint = (size_t)(owner - owners->readings.items);
    }
    return owner;
}

const Reading *sample_total(const Sample *sample, const TableType *type)
{
    SampleTable *table = type->totalled ? table_in(sample, type) : NULL;
    if (table != NULL && table->total.now == NULL && table->readings.count > 0) {
        table->total = total_of(sample, &table->readings, type);
    }
    return table != NULL && table->total.now != NULL ? &table->total : NULL;
}

double sample_peak(const Sample *sample, const Field *field)
{
    for (size_t index = 0; index < sample->peaks.count; index++) {
        if (sample->peaks.items[index].field == field) {
            return sample->peaks.items[index].value;
        }
    }
    const Readings *readings = sample_table(sample, field->table);
    double peak = NAN;
    for (size_t index = 0; index < readings->count; index++) {
        peak = fmax(peak, reading_number(&readings->items[index], field));
    }
    if (sample->snapshot != NULL) {
        Peaks *known = &((Sample *)sample)->peaks;
        ARRAY_RESERVE(known, USUAL_PEAKS);
        ARRAY_PUSH(known, (Peak){field, peak});
    }
    return peak;
}

double sample_number(const Sample *sample, const Field *field)
{
    return reading_number(sample_only(sample, field->table), field);
}

const char *sample_text(const Sample *sample, const Field *field)
{
    return reading_text(sample_only(sample, field->table), field);
}
