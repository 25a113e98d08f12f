// One round of all collectors makes one snapshot. Rounds keep each collector's state, cost and
// pace.
#pragma once

#include "collectors/collector.h"
#include "collectors/sampler/probes.h"

typedef struct Rounds Rounds;

// Each snapshot also gets the latest results of `probes`, unless that is NULL.
Rounds *rounds_new(Probes *probes);
void rounds_free(Rounds *rounds);

// `setting` gives the moment, wants, files, and whether they are live. A quick round leaves out
// the collectors that are slow to start.
const Snapshot *rounds_run(Rounds *rounds, const Collection *setting, bool is_quick);
