// A probe on a thread of its own, for the dashboard. None of these calls waits for it.
#pragma once

#include "collectors/probes/probe.h"

typedef struct LiveProbe LiveProbe;

typedef struct LiveResults {
    const Snapshot *snapshot; // the caller releases it; NULL when the probe could not start
    double seconds;
    bool has_ended; // no more will come: the target has exited, or the probe could not start
    Error error;
} LiveResults;

// It copies `settings`; whatever they point to must live for ever.
LiveProbe *live_probe_start(const Probe *probe, const ProbeTarget *target, const void *settings,
                            TableSet wanted);
// The probe detaches in the background. Takes NULL.
void live_probe_stop(LiveProbe *live);

// Readable while there are new results: soon after the start, and then every second.
int live_probe_descriptor(const LiveProbe *live);
// False when nothing is new.
bool live_probe_take(LiveProbe *live, LiveResults *results);
