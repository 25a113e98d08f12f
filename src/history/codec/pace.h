// What is recorded less often than it is read, so that it does not crowd out the machine's past:
// a probe's results, the more seldom the larger they are, and the CPU time of usetop's collectors.
#pragma once

#include "model/snapshot.h"

// It starts zeroed, but for `paces_costs`.
typedef struct RecordingPace {
    bool paces_costs;
    int64_t results_due_nanoseconds; // the uptime from which a probe's are recorded again
    size_t carried_costs;            // for how many snapshots in a row
    bool has_cost_rates;
} RecordingPace;

// The snapshot to record, which the caller releases: `snapshot` itself, or a copy with some tables
// of `recorded`, the one before, in place of its own. `recorded` may be NULL.
const Snapshot *recording_pace_apply(RecordingPace *pace, const Snapshot *recorded,
                                     const Snapshot *snapshot);
