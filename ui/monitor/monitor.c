#include "ui/monitor/monitor.h"

#include "diagnose/rank.h"
#include "tables/checklist.h"
#include "tables/cpu.h"
#include "tables/finding.h"
#include "tables/irq.h"
#include "tables/memory.h"
#include "tables/system.h"
#include "tables/task.h"
#include "time/period.h"

#include <stdlib.h>

// A replay's samples while they are merged into longer ones.
typedef struct Merging {
    double seconds; // 0 for no merging
    Period *period;
    const Sample *open; // the latest sample, while more may be added to it
    Episodes findings;  // of every part
    Sample *result;
} Merging;

struct Monitor {
    Sampler *sampler; // one of these two
    Replay *replay;
    Wants wants;
    Analysis *analysis;
    Sample *undiagnosed; // the latest sample, where there is no analysis

    Place place;
    bool has_given_sample;
    Coverage coverage;
    Merging merging;
};

static Thresholds chosen_thresholds;
static bool has_chosen_thresholds;

void monitor_use_thresholds(const Thresholds *thresholds)
{
    chosen_thresholds = *thresholds;
    has_chosen_thresholds = true;
}

// A replay must start early enough for every rule to find what it would have found live. A year
// stands for a threshold without end.
static double lead_seconds(void)
{
    constexpr double year_seconds = 365 * 86400;
    return has_chosen_thresholds ? fmin(analysis_reach_seconds(&chosen_thresholds), year_seconds)
                                 : 0;
}

static Analysis *begin_analysis(bool is_review, const char *recording, Alerting *alerting)
{
    Analysis *analysis = analysis_new(is_review, recording);
    analysis_set_alerting(analysis, alerting);
    if (has_chosen_thresholds) {
        analysis_set_thresholds(analysis, &chosen_thresholds);
    }
    return analysis;
}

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
    if (monitor->sampler != NULL) {
        const Wants wants = all_wants(monitor);
        sampler_want(monitor->sampler, &wants);
    }
}

// Fields and headings read the machine's own tables without asking for them, and interrupts their
// counts on each CPU. Tasks and the results of probes may refer to anything, and cost far more.
static TableSet unwanted_tables(const Wants *wants)
{
    TableSet wanted = table_bit(&system_table) | table_bit(&cpu_table) | table_bit(&memory_table);
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        wanted |= wants_table(wants, all_tables[id]) ? table_bit(all_tables[id]) : 0;
    }
    const TableSet tasks = table_bit(&process_table) | table_bit(&thread_table);
    const TableSet interrupts = table_bit(&irq_table) | table_bit(&irq_cpu_table);
    if ((wanted & (tasks | probe_tables())) != 0) {
        return table_bit(&thread_table) & ~wanted;
    }
    return ~(wanted | ((wanted & interrupts) != 0 ? interrupts : 0));
}

Monitor *monitor_open(const MonitorSettings *settings, const Wants *wants, Error *error)
{
    Monitor *monitor = NEW(Monitor);
    monitor->wants = *wants;
    monitor->analysis =
        settings->skips_diagnosis
            ? NULL
            : begin_analysis(settings->is_review, settings->replay.path, settings->alerting);
    if (settings->replay.path != NULL) {
        monitor->merging =
            (Merging){settings->replay.merge_seconds, period_new((PeriodSettings){})};
        ReplaySettings replay = settings->replay;
        replay.history.skipped_tables = settings->skips_diagnosis ? unwanted_tables(wants) : 0;
        replay.history.lead_seconds = lead_seconds();
        monitor->replay = replay_open(&replay, error);
    } else {
        const Wants first_wants = all_wants(monitor);
        SamplerSettings sampler = settings->sampler;
        sampler.awaits_wants = monitor->analysis != NULL;
        monitor->sampler = sampler_start(&sampler, &first_wants, error);
    }
    if (monitor->sampler == NULL && monitor->replay == NULL) {
        monitor_close(monitor);
        return NULL;
    }
    return monitor;
}

Monitor *monitor_of_store(Store *store)
{
    Monitor *monitor = NEW(Monitor);
    monitor->replay =
        replay_of_store(store, &(HistorySettings){.follows = true, .lead_seconds = lead_seconds()});
    monitor->merging.period = period_new((PeriodSettings){});
    monitor->analysis = begin_analysis(false, "", NULL);
    return monitor;
}

void monitor_close(Monitor *monitor)
{
    if (monitor->sampler != NULL) {
        sampler_stop(monitor->sampler);
    }
    if (monitor->replay != NULL) {
        replay_close(monitor->replay);
    }
    period_free(monitor->merging.period);
    episodes_clear(&monitor->merging.findings);
    sample_free(monitor->merging.result);
    analysis_free(monitor->analysis);
    sample_free(monitor->undiagnosed);
    free(monitor);
}

int monitor_descriptor(const Monitor *monitor)
{
    return monitor->replay != NULL ? replay_descriptor(monitor->replay)
                                   : sampler_descriptor(monitor->sampler);
}

static const Sample *evaluate(Monitor *monitor, const Snapshot *snapshot, bool is_shown)
{
    if (monitor->analysis != NULL) {
        analysis_keep_samples(monitor->analysis, monitor->wants.charted_samples);
        const Sample *sample = analysis_feed(monitor->analysis, snapshot);
        if (is_shown && (wants_table(&monitor->wants, &step_table) ||
                         wants_table(&monitor->wants, &blind_spot_table))) {
            analysis_attach_checklist(monitor->analysis);
        }
        tell_sampler(monitor);
        return sample;
    }
    monitor->undiagnosed = sample_replace(monitor->undiagnosed, snapshot);
    return monitor->undiagnosed;
}

static const Sample *advance_sampler(Monitor *monitor)
{
    const Snapshot *snapshot = sampler_take(monitor->sampler);
    if (snapshot == NULL) {
        return NULL;
    }
    const Sample *sample = evaluate(monitor, snapshot, true);
    snapshot_release(snapshot);
    return sample;
}

static const Sample *advance_replay(Monitor *monitor)
{
    for (const Entry *entry; (entry = replay_peek(monitor->replay)) != NULL;) {
        const Sample *sample = evaluate(monitor, entry->snapshot, !entry->is_leading);
        monitor->place = entry->place;
        replay_drop(monitor->replay);
        if (!entry->is_leading) {
            monitor->has_given_sample |= !sample_moment(sample)->is_baseline;
            coverage_add(&monitor->coverage, sample);
            return sample;
        }
    }
    return NULL;
}

static void reset_merging(Merging *merging)
{
    period_empty(merging->period);
    episodes_clear(&merging->findings);
    merging->open = NULL;
}

static const Sample *finish_merging(Merging *merging)
{
    const Sample *last = merging->open;
    if (period_count(merging->period) == 1) {
        reset_merging(merging);
        return last;
    }
    sample_free(merging->result);
    merging->result = period_finish(merging->period, last);
    if (sample_table(last, &finding_table)->is_present) {
        sample_attach(merging->result, rank_for_period(&merging->findings));
    }
    reset_merging(merging);
    return merging->result;
}

// An interval ends at the sample that is nearest to its length, or early where the samples break
// off. That has to be seen beforehand, since the next sample ends the life of the open one.
static const Sample *advance_merging(Monitor *monitor)
{
    Merging *merging = &monitor->merging;
    for (;;) {
        const Sample *open = merging->open;
        if (open != NULL) {
            if (period_seconds(merging->period) + sample_seconds(open) / 2 > merging->seconds) {
                return finish_merging(merging);
            }
            const Entry *next = replay_peek(monitor->replay);
            if (next == NULL) {
                return replay_has_ended(monitor->replay) ? finish_merging(merging) : NULL;
            }
            if (!moment_continues(sample_moment(open), snapshot_moment(next->snapshot))) {
                return finish_merging(merging);
            }
        }
        const Sample *sample = advance_replay(monitor);
        if (sample == NULL || !sample_has_interval(sample)) {
            return sample;
        }
        period_add(merging->period, sample);
        episodes_add(&merging->findings, sample);
        merging->open = sample;
    }
}

const Sample *monitor_advance(Monitor *monitor)
{
    if (monitor->replay == NULL) {
        return advance_sampler(monitor);
    }
    return monitor->merging.seconds > 0 ? advance_merging(monitor) : advance_replay(monitor);
}

bool monitor_has_ended(Monitor *monitor)
{
    return monitor->replay != NULL ? replay_has_ended(monitor->replay)
                                   : sampler_has_ended(monitor->sampler);
}

bool monitor_never_waits(const Monitor *monitor)
{
    return monitor->replay != NULL && !replay_may_grow(monitor->replay);
}

bool monitor_found_samples(const Monitor *monitor, Error *error)
{
    return monitor->replay == NULL || !replay_has_ended(monitor->replay) ||
           monitor->has_given_sample || replay_fail_empty(monitor->replay, error);
}

Coverage monitor_coverage(const Monitor *monitor)
{
    Coverage coverage = monitor->coverage;
    if (monitor->replay != NULL) {
        replay_complete_coverage(monitor->replay, replay_has_ended(monitor->replay), &coverage);
    }
    return coverage;
}

void monitor_tell_gaps(const Monitor *monitor)
{
    if (monitor->replay != NULL) {
        const Coverage coverage = monitor_coverage(monitor);
        replay_tell_gaps(monitor->replay, &coverage);
    }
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
    if (monitor->sampler != NULL) {
        sampler_set_interval(monitor->sampler, seconds);
    } else {
        reset_merging(&monitor->merging);
        monitor->merging.seconds = seconds;
    }
}

Replay *monitor_replay(const Monitor *monitor)
{
    return monitor->replay;
}

Place monitor_place(const Monitor *monitor)
{
    return monitor->place;
}

void monitor_go(Monitor *monitor, Place place)
{
    reset_merging(&monitor->merging);
    replay_go(monitor->replay, place);
}
