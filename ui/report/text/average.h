// The averages of some fields of each row, over all the samples of a report.
#pragma once

#include "model/sample.h"
#include "ui/views/columns.h"

typedef struct Averaged {
    double sum;
    double weight;
    char *text; // the latest, of a field that has no average
} Averaged;

typedef struct AverageRow {
    bool is_listed;
    Averaged fields[]; // in the order of the shown fields
} AverageRow;

// It starts zeroed.
typedef struct Averages {
    KeyMap rows_by_key;
    ARRAY_OF(const AverageRow *) listed;
} Averages;

void averages_free(Averages *averages, const ShownFields *fields);

// Every row counts, also while it is idle and not shown.
void averages_add(Averages *averages, const ShownFields *fields, const Readings *readings,
                  double seconds);
// Puts a row that was added on the list, with its ids and names as they are now.
void averages_list(Averages *averages, const ShownFields *fields, const Reading *row);

// NAN where it was never known. Counts of events are added up, since a rare one would round to 0.
double average_of(const Averaged *averaged, const Field *field);
