// The thread that reads the machine. Nothing else does: others say what they want, and take
// immutable snapshots.
#pragma once

#include "base/error.h"
#include "collectors/collector.h"
#include "history/ring.h"

typedef struct SamplerSettings {
    double interval_seconds;
    // For a dashboard: a first snapshot without the slow collectors, and a short first interval.
    bool starts_quickly;
    TaskReader task_reader;
    // Each is one snapshot, taken with no sleeping. None means the running machine.
    const char *const *sysroots;
    size_t sysroot_count;
    // Each sysroot is read only once the wants that follow from the one before are known, so that
    // the results do not depend on which thread is quicker.
    bool awaits_wants;
    Ring *ring; // optional: gets every snapshot, also those that a slow taker misses
} SamplerSettings;

typedef struct Sampler Sampler;

Sampler *sampler_start(const SamplerSettings *settings, const Wants *wants, Error *error);
void sampler_stop(Sampler *sampler);

// Readable while a snapshot waits, and once the sampler has ended.
int sampler_descriptor(const Sampler *sampler);
// The oldest waiting snapshot, which the caller releases, or NULL. A taker that falls far behind
// gets a longer interval: sampling waits for it, or with a ring goes on without it.
const Snapshot *sampler_take(Sampler *sampler);
// Whether the last sysroot's snapshot has been taken.
bool sampler_has_ended(Sampler *sampler);

// Replaces the wants. Probes start and stop at once, though never under a sysroot.
void sampler_want(Sampler *sampler, const Wants *wants);
void sampler_set_interval(Sampler *sampler, double seconds);
