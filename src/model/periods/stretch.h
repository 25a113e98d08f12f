// Any number of samples in a row as one. It keeps only the rows that moved, merged as it goes.
#pragma once

#include "model/sample.h"
#include "tables/catalog.h"

// What the result can do without. Otherwise every task that ever ran has a row in it.
typedef struct Economies {
    TableSet latest_only;       // these tables cover only the last sample
    bool pools_brief_processes; // see pool.h
} Economies;

typedef struct Stretch Stretch;

Stretch *stretch_new(Economies economies);
void stretch_free(Stretch *stretch);

void stretch_add(Stretch *stretch, const Sample *sample);
void stretch_empty(Stretch *stretch);

size_t stretch_count(const Stretch *stretch);
double stretch_seconds(const Stretch *stretch);

// All that was added, which the caller frees; the stretch is empty again. `last` is the sample that
// was added last, and supplies the rows at rest.
Sample *stretch_finish(Stretch *stretch, const Sample *last);
