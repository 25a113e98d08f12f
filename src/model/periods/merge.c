#include "model/periods/merge.h"

#include "model/sample_parts.h"
#include "model/sum.h"

#include <stdlib.h>

// One row through all the parts. Many move in only one of them, and need no sum.
typedef struct Fold {
    Key key;
    const Reading *only; // NULL once there is a sum
    Sum sum;
    double blind_seconds; // for which the row had no rate
} Fold;

typedef struct Folding {
    ARRAY_OF(Fold) folds;
    KeyMap places; // from a key to the place of its fold, plus 1
    double seconds;
} Folding;

static bool has_rates(const Reading *reading)
{
    return reading->before != NULL || reading->from_zero;
}

static void fold_reading(Folding *folding, const Reading *reading, double table_seconds)
{
    const Key key = reading->now->key;
    uintptr_t place = (uintptr_t)key_map_get(&folding->places, key);
    const bool is_first = place == 0;
    if (is_first) {
        ARRAY_PUSH(&folding->folds, (Fold){key});
        place = folding->folds.count;
        key_map_put(&folding->places, key, (void *)place);
    }
    Fold *fold = &folding->folds.items[place - 1];
    fold->blind_seconds += table_seconds - (has_rates(reading) ? reading->seconds : 0);
    if (is_first && has_rates(reading)) {
        fold->only = reading;
        return;
    }
    if (fold->only != NULL) {
        sum_add_later(&fold->sum, fold->only);
        fold->only = NULL;
    }
    sum_add_later(&fold->sum, reading);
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

static int compare_folds(const void *left, const void *right)
{
    return key_compare(((const Fold *)left)->key, ((const Fold *)right)->key);
}

static void add_fold(Sample *sample, SampleTable *table, Fold *fold)
{
    Reading reading = fold->only != NULL ? *fold->only : sum_finish(&fold->sum, sample);
    reading.seconds = table->readings.seconds - fold->blind_seconds;
    if (fold->only != NULL) {
        sample_table_share(sample, table, reading);
    } else {
        sample_table_add(table, reading);
    }
}

// Lists the rows that moved at some time together with the latest part's rows at rest.
static void interleave(Sample *sample, SampleTable *table, Folding *folding, const Readings *latest)
{
    ARRAY_SORT(&folding->folds, compare_folds);
    Fold *folds = folding->folds.items;
    const size_t count = folding->folds.count;
    size_t next = 0;
    for (size_t index = 0; index < latest->count; index++) {
        Reading reading = latest->items[index];
        int order = 1;
        while (order != 0 && next < count &&
               (order = key_compare(folds[next].key, reading.now->key)) <= 0) {
            add_fold(sample, table, &folds[next++]);
        }
        if (order != 0) {
            reading.seconds =
                table->readings.seconds > 0 ? table->readings.seconds : reading.seconds;
            sample_table_share(sample, table, reading);
        }
    }
    while (next < count) {
        add_fold(sample, table, &folds[next++]);
    }
}

static void fold_totals(Sample *sample, SampleTable *table, const TableType *type)
{
    Sum sum = {};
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
    SampleTable *table = sample_edit_table(sample, type);
    Folding folding = {};
    const Readings *latest = NULL;
    for (size_t index = 0; index < sample->parts.count; index++) {
        const Readings *part = sample_table(sample->parts.items[index], type);
        latest = part->is_present ? part : latest;
        fold_part(&folding, part);
    }
    if (latest != NULL) {
        table->readings.seconds = folding.seconds;
        interleave(sample, table, &folding, latest);
        sample_table_publish(table);
    }
    if (type->totalled) {
        fold_totals(sample, table, type);
    }
    key_map_free(&folding.places, NULL);
    free(folding.folds.items);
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
    const Snapshot *snapshot = sample_snapshot(sample_last_part(merged));
    merged->ending = snapshot != NULL ? sample_new(NULL, snapshot) : NULL;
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
    SampleTable *table = sample_edit_table(extract, type);
    table->readings = *source;
    table->readings.only_moved = type->shape != TABLE_OF_ONE;
    const size_t count = table->readings.only_moved ? source->moved_count : source->count;
    ARRAY_RESERVE(&table->items, count);
    for (size_t index = 0; index < count; index++) {
        sample_table_share(
            extract, table,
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

Sample *sample_extract_moved(const Sample *sample, TableSet left_out)
{
    Sample *extract = sample_blank(&sample->moment);
    extract->seconds = sample->seconds;
    extract->has_interval = sample->has_interval;
    for (size_t id = 0; id < all_tables_count; id++) {
        if ((left_out & table_bit(all_tables[id])) == 0) {
            extract_table(extract, sample, all_tables[id]);
        }
    }
    return extract;
}
