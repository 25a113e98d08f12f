#include "analysis/analysis.h"

#include "analysis/checklist.h"
#include "diagnose/rank.h"
#include "diagnose/rules/rules.h"
#include "tables/connect.h"

#include <stdlib.h>
#include <sys/param.h>

// An interval shorter than this holds too few clock ticks to judge by.
static const double LEAST_EVIDENCE_SECONDS = 0.4;

static void (*const rules[])(const Inquiry *) = {
    judge_cpu,       judge_memory,      judge_paging,
    judge_reclaim,   judge_oom_kills,   judge_growth,
    judge_disks,     judge_disk_errors, judge_mounts,
    judge_io_limits, judge_filesystems, judge_links,
    judge_transport, judge_retransmits, judge_connects,
    judge_tasks,     judge_limits,      judge_kernel,
    judge_deaths,    judge_waits,       judge_logged_troubles,
    judge_ecc,       judge_gpus,        judge_link_health,
    judge_nfs,
};

struct Analysis {
    Window *window;
    Sample *latest; // the window's
    Thresholds thresholds;
    Alerting *alerting; // may be NULL
    size_t kept_samples;
    bool is_review;
    char *recording;
    Watchlist watchlist;
    Growth growth;
    DeathLog deaths;
    Episodes episodes;
    EvidenceCalls calls;
    Wants wants;
};

Analysis *analysis_new(bool is_review, const char *recording)
{
    Analysis *analysis = NEW(Analysis);
    analysis->window = window_new();
    analysis->is_review = is_review;
    analysis->recording = recording != NULL ? copy_string(recording) : NULL;
    analysis->thresholds = default_thresholds;
    analysis->wants.tables = usual_tables();
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    if (analysis != NULL) {
        episodes_clear(&analysis->episodes);
        growth_clear(&analysis->growth);
        death_log_clear(&analysis->deaths);
        watchlist_free(&analysis->watchlist);
        window_free(analysis->window);
        free(analysis->calls.items);
        free(analysis->recording);
        free(analysis);
    }
}

void analysis_set_thresholds(Analysis *analysis, const Thresholds *thresholds)
{
    analysis->thresholds = *thresholds;
}

void analysis_set_alerting(Analysis *analysis, Alerting *alerting)
{
    analysis->alerting = alerting;
}

void analysis_keep_samples(Analysis *analysis, size_t count)
{
    analysis->kept_samples = count;
}

// No rule looks back further than the checklist, unless a threshold makes it.
double analysis_reach_seconds(const Thresholds *limit)
{
    return fmax(fmax(CHECKLIST_SECONDS, limit->recent_seconds),
                fmax(limit->growth_seconds, limit->event_hold_seconds));
}

void analysis_want_everything(Wants *wants)
{
    const Request requests[] = {sockets_request(),
                                file_owners_request(),
                                open_files_request(),
                                {table_bit(&connect_table)}};
    for (size_t index = 0; index < LENGTH_OF(requests); index++) {
        wants_request(wants, &requests[index]);
    }
}

static void apply_rules(Analysis *analysis, const Sample *sample, bool is_too_early)
{
    Periods periods = {};
    const Inquiry inquiry = {
        .window = analysis->window,
        .latest = sample,
        .periods = &periods,
        .may_end_soon = analysis->is_review,
        .is_too_early = is_too_early,
        .growth = &analysis->growth,
        .deaths = &analysis->deaths,
        .limit = &analysis->thresholds,
        .alerting = analysis->alerting,
        .watchlist = &analysis->watchlist,
        .recording = analysis->recording,
        .episodes = &analysis->episodes,
        .calls = &analysis->calls,
    };
    for (size_t index = 0; index < LENGTH_OF(rules); index++) {
        rules[index](&inquiry);
    }
    if (analysis->alerting != NULL) {
        judge_conditions(&inquiry);
    }
    for (size_t index = 0; index < periods.count; index++) {
        sample_free(periods.items[index].sum);
    }
    free(periods.items);
}

static void follow_up(Analysis *analysis, const Sample *sample)
{
    const Thresholds *limit = &analysis->thresholds;
    // What the first moments showed is not held: it may have been no more than a moment.
    const bool has_settled = window_count_within(analysis->window, limit->recent_seconds) <
                             window_count(analysis->window);
    episodes_expire(&analysis->episodes, sample, limit->event_hold_seconds,
                    has_settled ? limit->hold_seconds : 0);
    analysis->wants = (Wants){usual_tables()};
    calls_want(&analysis->calls, &analysis->episodes, limit,
               sample_moment(sample)->uptime_nanoseconds, &analysis->wants);
}

const Sample *analysis_feed(Analysis *analysis, const Snapshot *snapshot)
{
    window_set_reach(analysis->window, analysis_reach_seconds(&analysis->thresholds),
                     analysis->kept_samples);
    Sample *sample = window_advance(analysis->window, snapshot);
    analysis->latest = sample;
    if (!sample_has_interval(sample)) {
        episodes_clear(&analysis->episodes);
        analysis->calls.count = 0;
    }
    growth_update(&analysis->growth, sample, &analysis->thresholds);
    death_log_update(&analysis->deaths, sample, analysis->thresholds.deaths_seconds);
    watchlist_update(&analysis->watchlist, sample, &analysis->thresholds);
    if (analysis->alerting != NULL) {
        task_scope_update(&analysis->alerting->scope, sample);
    }
    // With no time to go by, rates are unknown and the rules see only levels.
    const double seconds = window_seconds_within(analysis->window, CHECKLIST_SECONDS);
    const bool is_too_early = seconds > 0 && seconds < LEAST_EVIDENCE_SECONDS;
    apply_rules(analysis, sample, is_too_early);
    if (!is_too_early) {
        follow_up(analysis, sample);
    }
    sample_attach(sample, rank_for_now(&analysis->episodes));
    return sample;
}

void analysis_attach_checklist(Analysis *analysis)
{
    sample_attach(analysis->latest, checklist_of_last_minute(analysis->window));
    sample_attach(analysis->latest, blind_spots_of(analysis->latest));
}

const Window *analysis_window(const Analysis *analysis)
{
    return analysis->window;
}

const Wants *analysis_wants(const Analysis *analysis)
{
    return &analysis->wants;
}
