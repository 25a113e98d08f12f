// Any number of samples in a row, summed into one. It keeps a sum for each row that moved.
#pragma once

#include "model/sample.h"
#include "tables/catalog.h"

// What the sum can do without. Otherwise every task that ever ran has a row in it.
typedef struct PeriodSettings {
    TableSet latest_only; // these tables cover only the last sample
    // Processes that began and ended within it share one row, but for the few that used most CPU.
    bool pools_brief_processes;
} PeriodSettings;

typedef struct Period Period;

Period *period_new(PeriodSettings settings);
// Takes NULL.
void period_free(Period *period);

void period_add(Period *period, const Sample *sample);
void period_empty(Period *period);

size_t period_count(const Period *period);
double period_seconds(const Period *period);

// The sum, which the caller frees; the period is empty again. `last` is the sample that was added
// last, and supplies the rows at rest.
Sample *period_finish(Period *period, const Sample *last);

// Whether this is the row of the brief processes, which stands for no one of them.
bool is_pool(const Reading *process);
// The tables whose rows are many or come and go, and that few readers need summed.
TableSet bulky_tables(void);
