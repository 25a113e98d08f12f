// Derives every field of every row, so that the sanitizers see what odd numbers do to them.
#pragma once

#include "model/sample.h"
#include "tables/catalog.h"

static inline void evaluate_everything(const Sample *sample)
{
    for (size_t id = 0; id < all_tables_count; id++) {
        const TableType *table = all_tables[id];
        const Readings *readings = sample_table(sample, table);
        for (size_t row = 0; row < readings->count; row++) {
            for (size_t field = 0; field < table->field_count; field++) {
                reading_knows(&readings->items[row], table->fields[field]);
            }
        }
    }
}
