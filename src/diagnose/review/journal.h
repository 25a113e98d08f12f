// The findings of a period, and when on the wall clock each was seen.
#pragma once

#include "history/codec/frame.h"
#include "model/sample.h"

enum { MAX_SPELLS = 100 };

typedef struct Sightings {
    double seconds;
    size_t count;
    TimeRange spells[MAX_SPELLS + 1]; // beyond the limit, the two nearest become one
} Sightings;

typedef struct Journal Journal;

Journal *journal_new(void);
// Takes NULL.
void journal_free(Journal *journal);

void journal_add(Journal *journal, const Sample *sample);

// The most telling sighting of each finding, ranked. They last until the next call, and serve for
// the fields that do not depend on the time.
const Readings *journal_findings(Journal *journal);
// NULL for a finding that was not seen within the period.
const Sightings *journal_sightings(const Journal *journal, const Row *finding);
// From the first sighting to the last.
TimeRange sightings_period(const Sightings *sightings);
