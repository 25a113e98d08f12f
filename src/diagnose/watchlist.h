// Tasks and cgroups that matter although they are at rest. They are picked from the rows that
// moved, so that no rule has to walk them all.
#pragma once

#include "diagnose/thresholds.h"
#include "model/sample.h"

// Readings of the latest sample, in the order of their keys.
typedef struct Watched {
    ARRAY_OF(const Reading *) readings;
    ARRAY_OF(Key) keys;
} Watched;

// It starts zeroed.
typedef struct Watchlist {
    Watched blocked; // threads in state D
    Watched runnable;
    Watched zombies;
    Watched short_of_files;
    Watched filled_cgroups; // those that may be well on the way to a limit on memory or tasks
} Watchlist;

// A limit is worth a look from this much use on.
double notable_use_pct(const Thresholds *limit);

void watchlist_update(Watchlist *watchlist, const Sample *sample, const Thresholds *limit);
void watchlist_free(Watchlist *watchlist);

// The thread table or, where that is not collected, the process table.
const TableType *finest_tasks(const Sample *sample);
