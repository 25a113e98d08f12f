// An episode is one trouble, on one subject, from its start to its end. The rules' findings add up
// to the episodes that go on now, and the samples of a period to all the episodes in it.
#pragma once

#include "diagnose/kinds.h"
#include "model/sample.h"

typedef struct Episode {
    Key identity;
    const Row *best;             // the most telling finding so far
    const Row *latest;           // takes its place when that grows old
    const Row *first_blamed;     // the first that had culprits; NULL until then
    int64_t began_nanoseconds;   // since boot
    int64_t started_nanoseconds; // the same moment on the wall clock
    double magnitude; // follows the findings' in steps, so that near equals keep their order
    size_t votes;     // by which the main culprit of `best` leads the others
    bool is_listed;   // in the sample that is being added
} Episode;

typedef ARRAY_OF(Episode) EpisodeList;

// It starts zeroed.
typedef struct Episodes {
    EpisodeList open; // in the order of their identities
    EpisodeList ended;
    Moment latest;
    int64_t watched_since_nanoseconds; // since boot; 0 to take findings as they are
} Episodes;

// Leaves them empty, and ready for use.
void episodes_clear(Episodes *episodes);

// The episodes that go on now. A finding is held for a while, so that none flickers.

// Takes in what a rule found in `sample`.
void episodes_note(Episodes *episodes, const Row *finding, const Sample *sample);
// Forgets those that were last seen so long before `sample`: events, and all else.
void episodes_expire(Episodes *episodes, const Sample *sample, double event_seconds,
                     double hold_seconds);
bool episodes_have(const Episodes *episodes, Kind kind);
// Whether one of that kind is more than a note, and has that process among its victims.
bool episodes_warn_of_victim(const Episodes *episodes, Kind kind, int64_t pid);
// The one about that row, or with NULL about the machine. NULL if there is none.
const Episode *episode_about(const Episodes *episodes, Kind kind, const Reading *row);
bool episodes_have_about(const Episodes *episodes, Kind kind, const Reading *row);

// All the episodes of a period.

// Says that the sample is part of it, so that what came before the first such is left out.
void episodes_watch(Episodes *episodes, const Sample *sample);
// Takes in the sample's finding table.
void episodes_add(Episodes *episodes, const Sample *sample);

// The same for every finding of one kind and, where there can be several, one subject.
Key finding_identity(const Row *finding);
// What the `about` column holds for a row, or for NULL.
uint64_t finding_about(const Reading *row);

// Whether all of it is ignored, or outside the scope.
bool episode_is_left_out(const Episode *episode);
size_t episodes_count_left_out(const Episodes *episodes);

static inline Kind episode_kind(const Episode *episode)
{
    return (Kind)episode->identity.major;
}
