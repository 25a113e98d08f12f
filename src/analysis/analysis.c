#include "analysis/analysis.h"

#include "analysis/checklist.h"
#include "base/clock.h"
#include "diagnose/rank.h"
#include "diagnose/rules/rules.h"
#include "tables/filesystem.h"
#include "tables/socket.h"

#include <stdlib.h>
#include <sys/param.h>

// An interval shorter than this holds too few clock ticks to judge by.
static const double LEAST_EVIDENCE_SECONDS = 0.4;

static void (*const rules[])(const Inquiry *) = {
    judge_cpu,       judge_interrupts, judge_memory,      judge_paging,
    judge_oom_kills, judge_growth,     judge_disks,       judge_disk_errors,
    judge_mounts,    judge_io_limits,  judge_filesystems, judge_links,
    judge_transport, judge_tasks,      judge_limits,      judge_kernel,
};

static const struct {
    const TableType *table;
    Detail detail;
    unsigned steps; // a bit for each step whose findings take their culprits from it
} expensive_readings[EXPENSIVE_COUNT] = {
    [EXPENSIVE_SOCKETS] = {&socket_table, DETAIL_SOCKET_OWNERS,
                           1 << STEP_INTERFACES | 1 << STEP_TCP},
    [EXPENSIVE_FILE_OWNERS] = {&open_file_table, DETAIL_FILE_OWNERS, 1 << STEP_DISKS},
    [EXPENSIVE_OPEN_FILES] = {NULL, DETAIL_OPEN_FILES},
};

struct Analysis {
    Window *window;
    Sample *latest; // the window's
    Thresholds thresholds;
    size_t kept_samples;
    bool is_review;
    char *recording;
    Watchlist watchlist;
    Growth growth;
    Episodes episodes;
    int64_t wanted_since_nanoseconds[EXPENSIVE_COUNT];
    int64_t wanted_until_nanoseconds[EXPENSIVE_COUNT];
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
        watchlist_free(&analysis->watchlist);
        window_free(analysis->window);
        free(analysis->recording);
        free(analysis);
    }
}

void analysis_set_thresholds(Analysis *analysis, const Thresholds *thresholds)
{
    analysis->thresholds = *thresholds;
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

static void want(Wants *wants, ExpensiveReading reading)
{
    wants->details |= expensive_readings[reading].detail;
    if (expensive_readings[reading].table != NULL) {
        wants_add_table(wants, expensive_readings[reading].table);
    }
}

void analysis_want_everything(Wants *wants)
{
    for (ExpensiveReading reading = 0; reading < EXPENSIVE_COUNT; reading++) {
        want(wants, reading);
    }
}

// A filesystem can stay nearly full for weeks, and its culprits are known after the first looks.
static bool can_wait(const Analysis *analysis, ExpensiveReading reading, int64_t now)
{
    int64_t newest = analysis->wanted_since_nanoseconds[reading];
    for (size_t index = 0; index < analysis->episodes.open.count; index++) {
        const Episode *episode = &analysis->episodes.open.items[index];
        if ((expensive_readings[reading].steps >> finding_kinds[episode_kind(episode)].step & 1) !=
            0) {
            newest = MAX(newest, episode->began_nanoseconds);
        }
    }
    return expensive_readings[reading].table != NULL &&
           now - newest > nanoseconds_from_seconds(analysis->thresholds.search_seconds);
}

// A reading outlasts the call for it, since rates take two in a row.
static void update_wants(Analysis *analysis, const bool calls_for[], int64_t now)
{
    analysis->wants.tables = usual_tables();
    analysis->wants.low_priority_tables = 0;
    analysis->wants.details = 0;
    for (ExpensiveReading reading = 0; reading < EXPENSIVE_COUNT; reading++) {
        int64_t *until = &analysis->wanted_until_nanoseconds[reading];
        if (now >= *until) {
            analysis->wanted_since_nanoseconds[reading] = now;
        }
        if (calls_for[reading]) {
            *until = now + nanoseconds_from_seconds(analysis->thresholds.hold_seconds);
        }
        if (now < *until) {
            want(&analysis->wants, reading);
        }
        if (can_wait(analysis, reading, now)) {
            analysis->wants.low_priority_tables |= table_bit(expensive_readings[reading].table);
        }
    }
}

static void judge(Analysis *analysis, const Sample *sample)
{
    const Thresholds *limit = &analysis->thresholds;
    bool calls_for[EXPENSIVE_COUNT] = {};
    Periods periods = {};
    const Inquiry inquiry = {
        .window = analysis->window,
        .latest = sample,
        .periods = &periods,
        .may_end_soon = analysis->is_review,
        .growth = &analysis->growth,
        .limit = limit,
        .watchlist = &analysis->watchlist,
        .recording = analysis->recording,
        .episodes = &analysis->episodes,
        .calls_for = calls_for,
    };
    for (size_t index = 0; index < LENGTH_OF(rules); index++) {
        rules[index](&inquiry);
    }
    for (size_t index = 0; index < periods.count; index++) {
        sample_free(periods.items[index].sum);
    }
    free(periods.items);
    // What the first moments showed is not held: it may have been no more than a moment.
    const bool has_settled = window_count_within(analysis->window, limit->recent_seconds) <
                             window_count(analysis->window);
    episodes_expire(&analysis->episodes, sample, limit->event_hold_seconds,
                    has_settled ? limit->hold_seconds : 0);
    update_wants(analysis, calls_for, sample_moment(sample)->uptime_nanoseconds);
}

const Sample *analysis_feed(Analysis *analysis, const Snapshot *snapshot)
{
    window_set_reach(analysis->window, analysis_reach_seconds(&analysis->thresholds),
                     analysis->kept_samples);
    Sample *sample = window_advance(analysis->window, snapshot);
    analysis->latest = sample;
    if (!sample_has_interval(sample)) {
        episodes_clear(&analysis->episodes);
        memset(analysis->wanted_until_nanoseconds, 0, sizeof analysis->wanted_until_nanoseconds);
    }
    growth_update(&analysis->growth, sample, &analysis->thresholds);
    watchlist_update(&analysis->watchlist, sample, &analysis->thresholds);
    // With no time to go by, rates are unknown and the rules see only levels.
    const double seconds = window_seconds_within(analysis->window, CHECKLIST_SECONDS);
    if (seconds == 0 || seconds >= LEAST_EVIDENCE_SECONDS) {
        judge(analysis, sample);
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
