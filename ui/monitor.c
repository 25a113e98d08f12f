#include "ui/monitor.h"

#include <stdlib.h>

struct Monitor {
    Sampler *sampler;
    Wants wants;
    Analysis *analysis;
    Sample *undiagnosed; // the latest sample, where there is no analysis
};

static Wants all_wants(const Monitor *monitor)
{
    Wants wants = monitor->wants;
    if (monitor->analysis != NULL) {
        wants_merge(&wants, analysis_wants(monitor->analysis));
    }
    return wants;
}

static void tell_sampler(Monitor *monitor)
{
    const Wants wants = all_wants(monitor);
    sampler_want(monitor->sampler, &wants);
}

Monitor *monitor_open(const MonitorSettings *settings, const Wants *wants, Error *error)
{
    Monitor *monitor = NEW(Monitor);
    monitor->wants = *wants;
    monitor->analysis = settings->skips_diagnosis ? NULL : analysis_new();
    const Wants first_wants = all_wants(monitor);
    monitor->sampler = sampler_start(&settings->sampler, &first_wants, error);
    if (monitor->sampler == NULL) {
        monitor_close(monitor);
        return NULL;
    }
    return monitor;
}

void monitor_close(Monitor *monitor)
{
    if (monitor->sampler != NULL) {
        sampler_stop(monitor->sampler);
    }
    analysis_free(monitor->analysis);
    sample_free(monitor->undiagnosed);
    free(monitor);
}

int monitor_descriptor(const Monitor *monitor)
{
    return sampler_descriptor(monitor->sampler);
}

static const Sample *evaluate(Monitor *monitor, const Snapshot *snapshot)
{
    if (monitor->analysis != NULL) {
        const Sample *sample = analysis_feed(monitor->analysis, snapshot);
        tell_sampler(monitor);
        return sample;
    }
    Sample *previous = monitor->undiagnosed;
    monitor->undiagnosed = sample_new(previous, snapshot);
    sample_free(previous);
    return monitor->undiagnosed;
}

const Sample *monitor_advance(Monitor *monitor)
{
    const Snapshot *snapshot = sampler_take(monitor->sampler);
    if (snapshot == NULL) {
        return NULL;
    }
    const Sample *sample = evaluate(monitor, snapshot);
    snapshot_release(snapshot);
    return sample;
}

bool monitor_has_ended(Monitor *monitor)
{
    return sampler_has_ended(monitor->sampler);
}

const Window *monitor_window(const Monitor *monitor)
{
    return monitor->analysis != NULL ? analysis_window(monitor->analysis) : NULL;
}

void monitor_want(Monitor *monitor, const Wants *wants)
{
    monitor->wants = *wants;
    tell_sampler(monitor);
}

void monitor_set_interval(Monitor *monitor, double seconds)
{
    sampler_set_interval(monitor->sampler, seconds);
}
