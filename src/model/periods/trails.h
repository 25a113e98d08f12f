// The pasts of the few rows that a rule or a chart is reading. On a busy machine the window forgets
// a table's rows within seconds, and these stay.
#pragma once

#include "model/sample.h"

enum { MAX_TRAILS_PER_TABLE = 64 };

typedef struct Trail {
    const TableType *type;
    Key key;
    size_t wanted_count;    // the most intervals that were read of it
    size_t unread_count;    // it ends once it has gone unread for that many
    ARRAY_OF(Reading) past; // one for each extract, newest first; `now` is NULL where unknown
} Trail;

// It starts zeroed.
typedef ARRAY_OF(Trail) Trails;

// NULL for a row that has none.
Trail *trails_find(const Trails *trails, const Row *row);
// Says that `count` intervals of a row were read: these readings, from the latest back.
void trails_note(Trails *trails, const Row *row, const Reading readings[], size_t count);
// Adds to each trail its reading in `sample`, of which `extract` is what the window keeps.
void trails_extend(Trails *trails, const Sample *sample, const Sample *extract);
// For when only so many extracts are left.
void trails_shorten(Trails *trails, size_t count);
void trails_clear(Trails *trails);
