// A probe's results come anew every second, and may have thousands of rows. The larger they are,
// the more seldom they are recorded, so that they do not push the machine's past out of the ring.
#pragma once

#include "model/snapshot.h"

// It starts zeroed.
typedef struct ProbePace {
    int64_t due_nanoseconds; // the uptime from which new results are recorded again
} ProbePace;

// The snapshot to record, which the caller releases: `snapshot` itself, or a copy with the results
// of `recorded`, the one before, in place of its own. `recorded` may be NULL.
const Snapshot *probe_pace_apply(ProbePace *pace, const Snapshot *recorded,
                                 const Snapshot *snapshot);
