// The probes that run beside the rounds: at most one run of each, for as long as it is wanted.
// Any thread may call these.
#pragma once

#include "collectors/sampler/probe_run.h"

typedef struct Probes Probes;

Probes *probes_new(ProbeAlert alert);
// They must have been stopped, by empty wants.
void probes_free(Probes *probes);

// Starts and stops runs to match the wants.
void probes_want(Probes *probes, const Wants *wants);
// Adds the latest results of each run, and the probe table. With no run it adds nothing.
void probes_read(Probes *probes, Snapshot *snapshot);
