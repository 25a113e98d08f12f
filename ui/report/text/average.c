#include "ui/report/text/average.h"

#include "model/format.h"
#include "tables/catalog.h"

#include <stdlib.h>

static bool has_average(const Field *field)
{
    return field_is_number(field) && field->unit != UNIT_ID && field->unit != UNIT_BOOLEAN &&
           field->unit != UNIT_CPU_TIME;
}

static void add_value(Averaged *averaged, const Reading *row, const Field *field, double seconds)
{
    const double value = reading_number(row, field);
    if (!isnan(value)) {
        const double weight = reading_weight(row, field, seconds);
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
            if (has_average(field) && !(readings->is_repeated && field_counts_events(field))) {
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
            sums->fields[each].text = copy_string(format_field(row, field, &(NumberText){}));
        }
    }
}

double average_of(const Averaged *averaged, const Field *field)
{
    const bool is_total = field_counts_events(field) && averaged->weight > 0;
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
