// A probe's results, taken out of a snapshot of the sampler or of a recording.
#pragma once

#include "model/sample.h"

// A sample of only the probes' tables, whose interval is the run of `status`, a row of the probe
// table. The caller frees it.
Sample *probe_results_sample(const Snapshot *snapshot, const Row *status);
