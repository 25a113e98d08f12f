#include "base/clock.h"
#include "base/search.h"
#include "model/sample_parts.h"

#include <stdlib.h>

Sample *sample_blank(const Moment *end, double seconds)
{
    Sample *sample = NEW(Sample);
    *sample = (Sample){*end, seconds, .has_interval = seconds > 0};
    return sample;
}

static SampleTable *add_table(Sample *sample, const TableType *type)
{
    sample->tables[type->id] = NEW(SampleTable);
    sample->tables[type->id]->type = type;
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
static void publish(const Sample *sample, SampleTable *table, const TableType *type)
{
    table->readings.items = table->items.items;
    table->readings.count = table->items.count;
    table->readings.moved = table->moved.items;
    table->readings.moved_count = table->moved.count;
    table->readings.is_present = true;
    if (type->totalled && table->total.now == NULL && table->items.count > 0) {
        table->total = total_of(sample, &table->readings, type);
    }
}

static void free_readings(SampleTable *table)
{
    for (size_t index = 0; table->now == NULL && index < table->items.count; index++) {
        reading_release(&table->items.items[index]);
    }
    free(table->items.items);
    free(table->moved.items);
    reading_release(&table->total);
    *table = (SampleTable){.now = table->now, .before = table->before};
}

static void free_table(Sample *sample, size_t id)
{
    SampleTable *table = sample->tables[id];
    if (table != NULL) {
        free_readings(table);
        table_release(table->now);
        table_release(table->before);
        free(table);
        sample->tables[id] = NULL;
    }
}

// The earlier row with the key of `row`, moving `*next` along. Most rows are shared, and those
// are matched without touching them.
static const Row *match(const Table *before, size_t *next, const Row *row)
{
    for (; before != NULL && *next < before->rows.count; ++*next) {
        const Row *old = before->rows.items[*next];
        const int order = old == row ? 0 : key_compare(old->key, row->key);
        if (order >= 0) {
            *next += order == 0;
            return order == 0 ? old : NULL;
        }
    }
    return NULL;
}

static void pair_rows(Sample *sample, SampleTable *table)
{
    const TableType *type = table->now->type;
    const int64_t nanoseconds =
        table->before != NULL ? table->now->read_nanoseconds - table->before->read_nanoseconds : 0;
    const double seconds = at_least_zero(seconds_from_nanoseconds(nanoseconds));
    table->readings.seconds = seconds;
    ARRAY_RESERVE(&table->items, table->now->rows.count);
    size_t next = 0;
    for (size_t index = 0; index < table->now->rows.count; index++) {
        const Row *row = table->now->rows.items[index];
        Reading reading = {sample, row, match(table->before, &next, row), seconds};
        if (reading.before == NULL) {
            reading.from_zero = table->before != NULL && type->starts_from_zero != NULL &&
                                type->starts_from_zero(row, table->before, &sample->moment);
        } else if (reading.before != row && !reading_is_possible(&reading)) {
            reading.before = NULL;
        }
        add_reading(table, reading);
    }
    publish(sample, table, type);
}

bool sample_leads_to(const Sample *previous, const Snapshot *snapshot)
{
    return previous != NULL && previous->snapshot != NULL &&
           moment_continues(&previous->moment, snapshot_moment(snapshot));
}

static void fill_table(Sample *sample, const Sample *previous, const Table *now)
{
    SampleTable *table = add_table(sample, now->type);
    table->now = table_retain(now);
    const SampleTable *last = previous != NULL ? previous->tables[now->type->id] : NULL;
    if (last != NULL && now->type->shape != TABLE_OF_FINISHED) {
        table->readings.is_repeated = last->now == now;
        table->before = table_retain(last->now == now ? last->before : last->now);
    }
    pair_rows(sample, table);
}

Sample *sample_new(const Sample *previous, const Snapshot *snapshot)
{
    Sample *sample = sample_blank(snapshot_moment(snapshot), 0);
    sample->snapshot = snapshot_retain(snapshot);
    sample->has_interval = sample_leads_to(previous, snapshot);
    if (sample->has_interval) {
        sample->seconds = seconds_from_nanoseconds(sample->moment.uptime_nanoseconds -
                                                   previous->moment.uptime_nanoseconds);
    }
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const Table *now = snapshot_table_with_id(snapshot, id);
        if (now != NULL) {
            fill_table(sample, sample->has_interval ? previous : NULL, now);
        }
    }
    return sample;
}

Sample *sample_replace(Sample *previous, const Snapshot *snapshot)
{
    for (size_t id = 0; previous != NULL && id < TABLE_COUNT; id++) {
        if (previous->tables[id] != NULL) {
            free_readings(previous->tables[id]);
        }
    }
    Sample *sample = sample_new(previous, snapshot);
    sample_free(previous);
    return sample;
}

Sample *sample_outline(const Sample *sample)
{
    Sample *outline = sample_blank(&sample->moment, sample->seconds);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (sample->tables[id] == NULL) {
            continue;
        }
        const TableType *type = sample->tables[id]->type;
        const Reading *only = type->shape == TABLE_OF_ONE ? sample_only(sample, type) : NULL;
        if (sample_total(sample, type) != NULL) {
            add_table(outline, type)->total = shared(outline, *sample_total(sample, type));
        } else if (only != NULL) {
            add_reading(add_table(outline, type), shared(outline, *only));
            publish(outline, outline->tables[id], type);
        }
        for (size_t index = 0; only != NULL && index < type->field_count; index++) {
            const Field *field = type->fields[index];
            if (field->derivation == DERIVE_PEAK) {
                ARRAY_PUSH(&outline->peaks, (Peak){field->over, sample_peak(sample, field->over)});
            }
        }
    }
    return outline;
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
    publish(sample, table, sums->type);
}

void sample_free(Sample *sample)
{
    if (sample == NULL) {
        return;
    }
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        free_table(sample, id);
    }
    snapshot_release(sample->snapshot);
    free(sample->peaks.items);
    free(sample);
}

void sample_attach(Sample *sample, const Table *table)
{
    free_table(sample, table->type->id);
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
    const SampleTable *table = sample->tables[type->id];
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
    SampleTable *owners = reading->sample->tables[type->owner->id];
    if (owners == NULL) {
        return NULL;
    }
    if (is_last_up_to(&owners->readings, owners->owner_hint, key)) {
        return &owners->readings.items[owners->owner_hint];
    }
    const Reading *owner = find_up_to(&owners->readings, key);
    if (owner != NULL) {
        owners->owner_hint = (size_t)(owner - owners->readings.items);
    }
    return owner;
}

const Reading *sample_total(const Sample *sample, const TableType *type)
{
    const SampleTable *table = sample->tables[type->id];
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
