// The findings that stand: each is kept for a while after it was last seen, so that none
// flickers, and they are ranked with causes before their symptoms.
#pragma once

#include "diagnose/kinds.h"
#include "model/sample.h"

typedef struct StandingFinding {
    Key identity;
    Kind kind;
    const Row *best;   // the most telling recent sighting
    const Row *latest; // takes its place when that grows old
    int64_t began_nanoseconds;
    double magnitude; // follows the sightings' in steps, so that near equals keep their order
} StandingFinding;

// In the order of their identities. It starts zeroed.
typedef ARRAY_OF(StandingFinding) Standing;

// Leaves it empty, and ready for use.
void standing_clear(Standing *standing);

// Takes note of a row of the finding table.
void standing_offer(Standing *standing, const Row *row);
void standing_offer_all(Standing *standing, const Sample *sample);
// Forgets sightings from before these uptimes: of events, and of all else.
void standing_expire(Standing *standing, int64_t events_nanoseconds, int64_t states_nanoseconds);
// Forgets the tentative findings that were not seen at this uptime.
void standing_withdraw_tentative(Standing *standing, int64_t now_nanoseconds);

bool standing_has(const Standing *standing, Kind kind);
// The finding table, which the caller releases.
Table *standing_rank(const Standing *standing);

// The same for every sighting of one finding: its kind and, where there can be several, its
// subject.
Key finding_identity(const Row *finding);
bool culprits_include(const Table *culprits, int64_t pid);
