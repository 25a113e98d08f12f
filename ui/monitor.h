// Where the dashboard and the commands get their samples: the sampler joined to the analysis.
#pragma once

#include "collectors/sampler.h"
#include "diagnose/analysis.h"

typedef struct MonitorSettings {
    SamplerSettings sampler;
    // For a report that prints no findings: only what it wants is read, and no past is kept.
    bool skips_diagnosis;
} MonitorSettings;

typedef struct Monitor Monitor;

Monitor *monitor_open(const MonitorSettings *settings, const Wants *wants, Error *error);
void monitor_close(Monitor *monitor);

// Readable when monitor_advance has something to return, and after the end.
int monitor_descriptor(const Monitor *monitor);
// The next sample, or NULL if none is ready. It lives until the next one is returned.
// The first ones have no interval (see sample_has_interval).
const Sample *monitor_advance(Monitor *monitor);
bool monitor_has_ended(Monitor *monitor);

// NULL when diagnosis is skipped.
const Window *monitor_window(const Monitor *monitor);

// Replaces what the caller wants; the rules' wants are added to it.
void monitor_want(Monitor *monitor, const Wants *wants);
void monitor_set_interval(Monitor *monitor, double seconds);
