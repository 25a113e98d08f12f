// One run of a probe, on a thread of its own, which starts, pumps, reads and stops it. Whatever
// that thread waits for, a mount that hangs included, holds up nobody else.
#pragma once

#include "collectors/probes/probe.h"

typedef struct ProbeRun ProbeRun;

// Called from the run's thread when its state changes, unless the request is content to wait.
typedef struct ProbeAlert {
    void (*call)(void *context);
    void *context;
} ProbeAlert;

ProbeRun *probe_run_start(const Probe *probe, const Request *request, ProbeAlert alert);
// Asks for the last results, before their time.
void probe_run_end(ProbeRun *run);
// No alert comes after this. The probe detaches in the background, except that one which delivers
// at the end is waited for: its command is about to exit.
void probe_run_drop(ProbeRun *run);

const Request *probe_run_request(const ProbeRun *run);
// Shares its latest results with the snapshot, and returns its row of the probe table, which the
// caller releases.
const Row *probe_run_read(ProbeRun *run, Snapshot *snapshot);
