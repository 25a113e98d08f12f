// A monitor's other source, beside the sampler: the chosen period of a recording or of the ring.
#pragma once

#include "history/history.h"
#include "ui/monitor/coverage.h"

typedef struct ReplaySettings {
    const char *path; // NULL for no replay
    const char *from; // as typed; NULL for no limit
    const char *to;
    // It is the service's archive, which was not named. Times count from now, and what is dated
    // later than now has not happened.
    bool is_of_this_machine;
    double merge_seconds; // 0 leaves the samples as they were recorded
    HistorySettings history;
} ReplaySettings;

typedef struct Replay Replay;

Replay *replay_open(const ReplaySettings *settings, Error *error);
// Reads a store that somebody else owns, from its start.
Replay *replay_of_store(Store *store, const HistorySettings *settings);
void replay_close(Replay *replay);

// Readable when it is worth asking for the next entry.
int replay_descriptor(const Replay *replay);
// The next entry, or NULL. It stays the next one until it is dropped, and lives until the next
// peek.
const Entry *replay_peek(Replay *replay);
void replay_drop(Replay *replay);
bool replay_has_ended(const Replay *replay);
bool replay_may_grow(const Replay *replay);

// Replaces who is told about what had to be skipped.
void replay_listen(Replay *replay, Listener listener);

void replay_go(Replay *replay, Place place);
Store *replay_store(const Replay *replay);
// What --from and --to chose, as far as it has come on this machine.
TimeRange replay_period(const Replay *replay);
bool replay_is_of_this_machine(const Replay *replay);
// Sets what was asked for, beside the samples that were seen of it. `is_read` says that no more of
// them are to come.
void replay_complete_coverage(const Replay *replay, bool is_read, Coverage *coverage);
// How much of that lies before a time, from 0 to 1. NAN for a pipe, whose end is not known.
double replay_share_before(Replay *replay, int64_t wall_nanoseconds);

// Tells the listener if a period that was chosen is recorded only in part.
void replay_tell_gaps(const Replay *replay, const Coverage *coverage);
// Says that the period has no sample, and returns false.
bool replay_fail_empty(const Replay *replay, Error *error);
