#include "ui/report/average.h"

#include "model/format.h"
#include "tables/catalog.h"

#include <stdlib.h>

static bool has_average(const Field *field)
{
    return field_is_number(field) && field->unit != UNIT_ID && field->unit != UNIT_BOOLEAN &&
           field->unit != UNIT_CPU_TIME;
}

static bool counts_events(const Field *field)
{
    return field->over != NULL ? counts_events(field->over) : field->derivation == DERIVE_DELTA;
}

// A wait per request counts once for each request, and everything else for as long as it lasted.
static double weight_of(const Reading *row, const Field *field, double seconds)
{
    if (field->derivation != DERIVE_RATIO) {
        return seconds;
    }
    const ColumnKind kind = field->table->columns[field->per.columns[0]].kind;
    if (kind != COUNTER && kind != COUNTER32) {
        return seconds;
    }
    double weight = 0;
    for (size_t index = 0; index < field->per.count; index++) {
        weight += known_or_zero(reading_delta(row, field->per.columns[index]));
    }
    return weight;
}

static void add_value(Averaged *averaged, const Reading *row, const Field *field, double seconds)
{
    const double value = reading_number(row, field);
    if (!isnan(value)) {
        const double weight = counts_events(field) ? 1 : weight_of(row, field, seconds);
        averaged->sum += value * weight;
        averaged->weight += weight;
    }
}

void averages_add(Averages *averages, const ShownFields *fields, const Readings *readings,
                  double seconds)
{
    for (size_t index = 0; index < readings->count; index++) {
        const Reading *row = &readings->items[index];
        AverageRow *sums = key_map_get(&averages->rows_by_key, row->now->key);
        if (sums == NULL) {
            sums = allocate_zeroed(1, sizeof *sums + fields->count * sizeof(Averaged));
            key_map_put(&averages->rows_by_key, row->now->key, sums);
        }
        for (size_t each = 0; each < fields->count; each++) {
            const Field *field = fields->items[each].field;
            if (has_average(field) && !(readings->is_repeated && counts_events(field))) {
                add_value(&sums->fields[each], row, field, seconds);
            }
        }
    }
}

void averages_list(Averages *averages, const ShownFields *fields, const Reading *row)
{
    AverageRow *sums = key_map_get(&averages->rows_by_key, row->now->key);
    if (sums == NULL) {
        return;
    }
    if (!sums->is_listed) {
        sums->is_listed = true;
        ARRAY_PUSH(&averages->listed, sums);
    }
    for (size_t each = 0; each < fields->count; each++) {
        const Field *field = fields->items[each].field;
        if (!has_average(field) && field->unit != UNIT_ROWS) {
            free(sums->fields[each].text);
            sums->fields[each].text = copy_string(format_field(row, field, &(NumberText){0}));
        }
    }
}

double average_of(const Averaged *averaged, const Field *field)
{
    const bool is_total = counts_events(field) && averaged->weight > 0;
    return is_total ? averaged->sum : divide(averaged->sum, averaged->weight);
}

void averages_free(Averages *averages, const ShownFields *fields)
{
    for (size_t index = 0; index < averages->listed.count; index++) {
        for (size_t each = 0; each < fields->count; each++) {
            free(averages->listed.items[index]->fields[each].text);
        }
    }
    free(averages->listed.items);
    key_map_free(&averages->rows_by_key, free);
}
