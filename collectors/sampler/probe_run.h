// A started probe on the calling thread: the loop that commands and live views share.
#pragma once

#include "collectors/probes/probe.h"
#include "model/sample.h"

typedef struct ProbeRun ProbeRun;

typedef enum ProbeWakeup {
    PROBE_DEADLINE,
    PROBE_INTERRUPTED,
    PROBE_TARGET_EXITED,
} ProbeWakeup;

// `settings` must outlive the run. `interrupt` becomes readable when the user wants the end.
ProbeRun *probe_run_start(const Probe *probe, const ProbeTarget *target, const void *settings,
                          int interrupt, Error *error);
void probe_run_stop(ProbeRun *run);

// Pumps until the run is `until_seconds` old, is interrupted, or the target has exited.
ProbeWakeup probe_run_wait(ProbeRun *run, double until_seconds);

double probe_run_seconds(const ProbeRun *run);
void probe_run_progress(ProbeRun *run, Buffer *words);

// The results so far, which always include the note table.
const Snapshot *probe_run_results(ProbeRun *run, TableSet wanted, bool is_preview);
// The same in full, as a sample whose interval is the run.
Sample *probe_run_sample(ProbeRun *run, TableSet wanted);
