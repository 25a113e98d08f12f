// Samples counted by what was being done, and in which function.
#pragma once

#include "collectors/probes/hotspots/activity.h"

typedef struct SpotCount {
    Spot spot;
    uint64_t samples;
} SpotCount;

typedef ARRAY_OF(SpotCount) SpotCounts;

void spots_add(SpotCounts *counts, Spot spot);
// Appends a row for each activity, with the known columns of `pattern`. Frees the
// counts.
void spots_fill(SpotCounts *counts, const Row *pattern, Table *table);
