// Snapshots that can be read forward and sought, whether the ring or a recording holds them.
#pragma once

#include "base/error.h"
#include "history/listener.h"
#include "history/ring.h"
#include "tables/catalog.h"

enum {
    // Reading starts at least this long before a place that is sought, for the window to fill.
    LEAD_SECONDS = 60
};

typedef struct HistorySettings {
    // The last volume may be growing, so its unfinished end is waited for.
    bool follows;
    Listener listener; // optional: gets one line about each stretch that had to be skipped
    // Optional: gets every frame that is read, so that a pipe has a past too.
    Ring *copy;
    TableSet skipped_tables;
    double lead_seconds; // optional: for rules that look further back than LEAD_SECONDS
} HistorySettings;

typedef struct Entry {
    const Snapshot *snapshot;
    Place place;
    bool is_leading; // it only leads up to what was sought
} Entry;

typedef struct History History;

// The store must outlive the history. Several histories can read one store, unless it is a pipe.
History *history_new(Store *store, const HistorySettings *settings);
void history_free(History *history);
void history_listen(History *history, Listener listener);

// Makes sure that this is a recording, and gives the time at which it starts. Waits for a pipe.
bool history_check(History *history, int64_t *first_nanoseconds, Error *error);

// The next snapshot, which lives until the next call. NULL when there is none for now.
const Entry *history_next(History *history);
// Whether more can still come after history_next gave nothing.
bool history_may_grow(const History *history);

// Both make the next entries lead up to a snapshot. A place comes from an entry or from groups.h.
void history_go(History *history, Place place);
// False if nothing is that late. A pipe reads on until it gets there.
bool history_seek(History *history, int64_t wall_nanoseconds);
