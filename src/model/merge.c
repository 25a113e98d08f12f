#include "model/merge.h"

#include "model/sample_parts.h"
#include "model/sum.h"
#include "tables/catalog.h"

#include <stdlib.h>

typedef ARRAY_OF(Sum *) SumList;

typedef struct Folding {
    KeyMap sums_by_key;
    SumList sums;
    double seconds;
} Folding;

// While a table is folded, a sum's seconds are those for which its row had no rate.
static void fold_reading(Folding *folding, const Reading *reading, double table_seconds)
{
    Sum *sum = key_map_get(&folding->sums_by_key, reading->now->key);
    if (sum == NULL) {
        sum = NEW(Sum);
        key_map_put(&folding->sums_by_key, reading->now->key, sum);
        ARRAY_PUSH(&folding->sums, sum);
    }
    const double blind_seconds = sum->seconds + table_seconds;
    sum->seconds = 0;
    sum_add_later(sum, reading);
    sum->seconds = blind_seconds - sum->seconds;
}

static void fold_part(Folding *folding, const Readings *part)
{
    if (!part->is_present || part->is_repeated || part->seconds <= 0) {
        return;
    }
    folding->seconds += part->seconds;
    for (size_t index = 0; index < part->moved_count; index++) {
        fold_reading(folding, &part->items[part->moved[index]], part->seconds);
    }
}

static void add_shared(Sample *sample, SampleTable *table, Reading reading)
{
    reading.sample = sample;
    reading_retain(&reading);
    sample_table_add(table, reading);
}

static int compare_sums(const void *left, const void *right)
{
    return key_compare((*(Sum *const *)left)->now->key, (*(Sum *const *)right)->now->key);
}

static void add_sum(Sample *sample, SampleTable *table, Sum *sum)
{
    sum->seconds = table->readings.seconds - sum->seconds;
    sample_table_add(table, sum_finish(sum, sample));
}

// Lists the rows that moved at some time together with the latest part's rows at rest.
static void interleave(Sample *sample, SampleTable *table, SumList *sums, const Readings *latest)
{
    ARRAY_SORT(sums, compare_sums);
    size_t next = 0;
    for (size_t index = 0; index < latest->count; index++) {
        Reading reading = latest->items[index];
        int order = 1;
        while (order != 0 && next < sums->count &&
               (order = key_compare(sums->items[next]->now->key, reading.now->key)) <= 0) {
            add_sum(sample, table, sums->items[next++]);
        }
        if (order != 0) {
            reading.seconds =
                table->readings.seconds > 0 ? table->readings.seconds : reading.seconds;
            add_shared(sample, table, reading);
        }
    }
    while (next < sums->count) {
        add_sum(sample, table, sums->items[next++]);
    }
}

static void fold_totals(Sample *sample, SampleTable *table, const TableType *type)
{
    Sum sum = {0};
    for (size_t index = 0; index < sample->parts.count; index++) {
        const Sample *part = sample->parts.items[index];
        const Reading *total = sample_total(part, type);
        if (total != NULL && !sample_table(part, type)->is_repeated) {
            sum_add_later(&sum, total);
        }
    }
    if (sum.now != NULL) {
        table->has_total = true;
        table->total = sum_finish(&sum, sample);
    }
}

static void fold_table(Sample *sample, const TableType *type)
{
    Folding folding = {0};
    const Readings *latest = NULL;
    for (size_t index = 0; index < sample->parts.count; index++) {
        const Readings *part = sample_table(sample->parts.items[index], type);
        latest = part->is_present ? part : latest;
        fold_part(&folding, part);
    }
    SampleTable *table = &sample->tables[type->id];
    if (latest != NULL) {
        table->readings.seconds = folding.seconds;
        interleave(sample, table, &folding.sums, latest);
        sample_table_publish(table);
    }
    if (type->totalled) {
        fold_totals(sample, table, type);
    }
    key_map_free(&folding.sums_by_key, free);
    free(folding.sums.items);
}

Sample *sample_merge(const Sample *const parts[], size_t count)
{
    Sample *sample = sample_blank(sample_moment(parts[count - 1]));
    sample->prepare = fold_table;
    for (size_t index = 0; index < count; index++) {
        ARRAY_PUSH(&sample->parts, parts[index]);
        sample->seconds += parts[index]->seconds;
        sample->has_interval |= parts[index]->has_interval;
    }
    return sample;
}

void sample_detach(Sample *merged)
{
    for (size_t id = 0; id < all_tables_count; id++) {
        sample_table(merged, all_tables[id]);
    }
    merged->parts.count = 0;
}

static void extract_peaks(Sample *extract, const Sample *sample, const TableType *type)
{
    for (size_t index = 0; index < type->field_count; index++) {
        const Field *field = type->fields[index];
        if (field->derivation == DERIVE_PEAK) {
            ARRAY_PUSH(&extract->peaks, (Peak){field->over, sample_peak(sample, field->over)});
        }
    }
}

static void extract_table(Sample *extract, const Sample *sample, const TableType *type)
{
    const Readings *source = sample_table(sample, type);
    if (!source->is_present || type->shape == TABLE_OF_FINISHED) {
        return;
    }
    extract_peaks(extract, sample, type);
    SampleTable *table = &extract->tables[type->id];
    table->readings = *source;
    table->readings.only_moved = type->shape != TABLE_OF_ONE;
    const size_t count = table->readings.only_moved ? source->moved_count : source->count;
    ARRAY_RESERVE(&table->items, count);
    for (size_t index = 0; index < count; index++) {
        add_shared(extract, table,
                   source->items[table->readings.only_moved ? source->moved[index] : index]);
    }
    sample_table_publish(table);
    const Reading *total = type->totalled ? sample_total(sample, type) : NULL;
    table->has_total = true;
    if (total != NULL) {
        table->total = *total;
        table->total.sample = extract;
        reading_retain(total);
    }
}

Sample *sample_extract_moved(const Sample *sample)
{
    Sample *extract = sample_blank(&sample->moment);
    extract->seconds = sample->seconds;
    extract->has_interval = sample->has_interval;
    for (size_t id = 0; id < all_tables_count; id++) {
        extract_table(extract, sample, all_tables[id]);
    }
    return extract;
}
