#include "model/outline.h"

#include "model/sample_parts.h"

#include <stdlib.h>

struct Outline {
    Moment moment;
    double seconds;
    Peaks peaks;
    size_t count;
    Reading readings[]; // an only row or a total for each table, without their sample
};

static const Reading *whole_of(const Sample *sample, const TableType *type)
{
    return type->shape == TABLE_OF_ONE ? sample_only(sample, type) : sample_total(sample, type);
}

// An outline has no rows to tell them from.
static void work_out_peaks(const Sample *sample, const TableType *type)
{
    for (size_t index = 0; index < type->field_count; index++) {
        if (type->fields[index]->derivation == DERIVE_PEAK) {
            sample_peak(sample, type->fields[index]->over);
        }
    }
}

Outline *outline_new(const Sample *sample, TableSet tables)
{
    const Reading *kept[TABLE_COUNT];
    size_t count = 0;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *type = sample->tables[id] != NULL ? sample->tables[id]->type : NULL;
        if (type == NULL || !(type->totalled || type->shape == TABLE_OF_ONE) ||
            (tables & table_bit(type)) == 0 || (kept[count] = whole_of(sample, type)) == NULL) {
            continue;
        }
        count++;
        if (type->shape == TABLE_OF_ONE) {
            work_out_peaks(sample, type);
        }
    }
    Outline *outline = allocate(sizeof *outline + count * sizeof(Reading));
    *outline = (Outline){sample->moment, sample->seconds, .count = count};
    for (size_t index = 0; index < count; index++) {
        outline->readings[index] = *kept[index];
        reading_retain(kept[index]);
    }
    ARRAY_RESERVE(&outline->peaks, sample->peaks.count);
    for (size_t index = 0; index < sample->peaks.count; index++) {
        ARRAY_PUSH(&outline->peaks, sample->peaks.items[index]);
    }
    return outline;
}

void outline_free(Outline *outline)
{
    if (outline != NULL) {
        for (size_t index = 0; index < outline->count; index++) {
            reading_release(&outline->readings[index]);
        }
        free(outline->peaks.items);
        free(outline);
    }
}

Sample *outline_view_new(void)
{
    return NEW(Sample);
}

// It only borrows its readings and peaks.
void outline_view_free(Sample *view)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        free(view->tables[id]);
    }
    free(view);
}

static void show_table(Sample *view, const TableType *type, const TableSource *source)
{
    const Outline *outline = source->origin;
    SampleTable *table = view->tables[type->id];
    table = view->tables[type->id] = table != NULL ? table : NEW(SampleTable);
    table->total = (Reading){};
    for (size_t index = 0; index < outline->count; index++) {
        if (outline->readings[index].now->type == type) {
            table->total = outline->readings[index];
            table->total.sample = view;
            break;
        }
    }
    const bool has_row = type->shape == TABLE_OF_ONE && table->total.now != NULL;
    table->readings = (Readings){&table->total, has_row, .is_present = has_row};
}

const Sample *outline_show(const Outline *outline, Sample *view)
{
    view->moment = outline->moment;
    view->seconds = outline->seconds;
    view->has_interval = outline->seconds > 0;
    view->peaks = outline->peaks;
    view->source = (TableSource){show_table, ~(TableSet)0, outline};
    return view;
}
