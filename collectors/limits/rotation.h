// Looking at the processes in turn, a few in each reading. Those near a limit go first, and those
// that have grown before those that have merely run.
#pragma once

#include "collectors/limits/survey.h"

// The first member of what a source keeps for each process. The rest starts zeroed.
typedef struct Turn {
    const Row *process; // valid during a reading
    Key key;
    int64_t since_nanoseconds; // the last look, or when it was first seen
    uint64_t run_time;         // at the last look
    uint64_t size;
    double urgency;
    bool was_seen;
    bool is_near; // the source sets it
} Turn;

// It starts zeroed.
typedef ARRAY_OF(Turn *) Rotation;

// Gives each process of the draft its Turn, of `bytes`, and frees those of the ended.
void rotation_update(Rotation *rotation, const Survey *survey, size_t bytes);

typedef void (*TurnTaker)(Turn *turn, Survey *survey, void *context);
// For as long as this reading has time.
void rotation_take_turns(Rotation *rotation, Survey *survey, TurnTaker look, void *context);

// Of a Rotation, so that it can be a source's `clear`.
void rotation_free(void *state);
