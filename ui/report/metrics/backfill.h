// Points that arrive in the order of time, written series by series as OpenMetrics demands.
// What does not fit the memory of a few samples waits in a temporary file.
#pragma once

#include "ui/report/metrics/points.h"

typedef struct Backfill Backfill;

Backfill *backfill_new(void);
void backfill_free(Backfill *backfill);

// Times must rise.
void backfill_add(Backfill *backfill, const Point *point, int64_t milliseconds);
// Called between samples.
bool backfill_make_room(Backfill *backfill, Error *error);
bool backfill_write(Backfill *backfill, const Families *families, Output *output, Error *error);
