// Finding times in a store without decoding it, in constant memory.
//
// The wall clock can be set back, so times do not rise through a recording and bisection would
// miss some. This hops back from group header to group header instead: 675 small reads for a day.
#pragma once

#include "history/store.h"

typedef struct FrameGroup {
    Place start;
    TimeRange period; // it ends before it begins if there is no snapshot
    size_t snapshots; // 0 where the group was reached by a hop
    GroupHeader group_header;
} FrameGroup;

// The last group of a volume that starts before `limit`, as far as it lies before `limit`.
bool group_before(Store *store, Place limit, FrameGroup *group);
bool group_last(Store *store, size_t volume, FrameGroup *group);
// Moves to the group before, which may be in an earlier volume.
bool group_step_back(Store *store, FrameGroup *group);

// The first snapshot at that time or later. Of a time that came twice, it takes the first.
bool store_find(Store *store, int64_t wall_nanoseconds, Place *place);
// The first snapshot from `start` on that lies in the period, whatever the clock did before it.
bool store_find_within(Store *store, Place start, TimeRange period, Place *place);
// The last snapshot that was taken at exactly that time. Without one, `place` stays as it is.
void store_find_last_at(Store *store, int64_t wall_nanoseconds, Place *place);
// The last snapshot before `limit`.
bool store_find_before(Store *store, Place limit, Place *place);
// The place after everything.
Place store_end(Store *store);
// The earliest and the latest time. False if there is no snapshot.
bool store_period(Store *store, TimeRange *period);
