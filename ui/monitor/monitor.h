// Where the dashboard and the commands get their samples: the sampler or a replay, joined to the
// analysis.
#pragma once

#include "analysis/analysis.h"
#include "collectors/sampler/sampler.h"
#include "ui/monitor/replay.h"

typedef struct MonitorSettings {
    SamplerSettings sampler;
    ReplaySettings replay; // with a path, it takes the sampler's place
    // For a report that prints no findings: only what it wants is read, and no past is kept.
    bool skips_diagnosis;
    bool is_review;     // see analysis_new
    Alerting *alerting; // optional
} MonitorSettings;

typedef struct Monitor Monitor;

// For all monitors that are opened from now on.
void monitor_use_thresholds(const Thresholds *thresholds);

Monitor *monitor_open(const MonitorSettings *settings, const Wants *wants, Error *error);
// Follows a store that somebody else owns, from its start.
Monitor *monitor_of_store(Store *store);
void monitor_close(Monitor *monitor);

// Readable when monitor_advance has something to return, and after the end.
int monitor_descriptor(const Monitor *monitor);
// The next sample, or NULL if none is ready. It lives until the next one is returned, and in a
// replay only until the next call. The first ones have no interval (see sample_has_interval).
const Sample *monitor_advance(Monitor *monitor);
bool monitor_has_ended(Monitor *monitor);
// Whether all of its samples are there already, as those of a file that is not followed.
bool monitor_never_waits(const Monitor *monitor);
// False, with the reason, once a replay has ended without a single sample.
bool monitor_found_samples(const Monitor *monitor, Error *error);
// Of a replay's period, as far as it has been read. It is empty for the sampler.
Coverage monitor_coverage(const Monitor *monitor);
// Tells a replay's listener if the period that was chosen is recorded only in part.
void monitor_tell_gaps(const Monitor *monitor);

// NULL when diagnosis is skipped.
const Window *monitor_window(const Monitor *monitor);

// Replaces what the caller wants; the rules' wants are added to it. A replay has what it has.
void monitor_want(Monitor *monitor, const Wants *wants);
// A replay merges its samples to that length, or with 0 does not.
void monitor_set_interval(Monitor *monitor, double seconds);

// NULL for the sampler.
Replay *monitor_replay(const Monitor *monitor);
// Where a replay's latest sample ends.
Place monitor_place(const Monitor *monitor);
// Makes the sample that ends there the next one, with the window rebuilt from the time before.
void monitor_go(Monitor *monitor, Place place);
