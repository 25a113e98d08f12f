#include "diagnose/episodes.h"

#include "base/clock.h"
#include "base/search.h"
#include "diagnose/parties.h"
#include "tables/finding.h"

#include <stdlib.h>
#include <sys/param.h>

// Magnitudes count as different once they differ by this factor.
static constexpr double MAGNITUDE_STEP = 1.25;

// In a period, a trouble that comes back within this time has not ended.
static const int64_t shortest_pause_nanoseconds = 2 * NANOSECONDS_PER_SECOND;

static void replace(const Row **place, const Row *row)
{
    row_retain(row);
    row_release(*place);
    *place = row;
}

static void release(const Episode *episode)
{
    row_release(episode->best);
    row_release(episode->latest);
    row_release(episode->first_blamed);
}

static void free_list(EpisodeList *list)
{
    for (size_t index = 0; index < list->count; index++) {
        release(&list->items[index]);
    }
    free(list->items);
}

void episodes_clear(Episodes *episodes)
{
    free_list(&episodes->open);
    free_list(&episodes->ended);
    *episodes = (Episodes){};
}

Key finding_identity(const Row *finding)
{
    const Kind kind = kind_with_id(row_text(finding, FINDING_ID));
    // Containers can share a name, or change it.
    const char *subject =
        row_text(finding, row_knows(finding, FINDING_CGROUP) ? FINDING_CGROUP : FINDING_SUBJECT);
    const bool is_one_of_many = (finding_kinds[kind].traits & PER_SUBJECT) != 0 && subject != NULL;
    return (Key){kind, (is_one_of_many ? span_hash(span_of(subject)) : 0) +
                           row_number(finding, FINDING_VARIANT)};
}

uint64_t finding_about(const Reading *row)
{
    return row != NULL ? key_hash(row->now->key) : 0;
}

static bool is_event(const Episode *episode)
{
    return (finding_kinds[episode_kind(episode)].traits & EVENT) != 0;
}

static const Table *culprits_of(const Row *finding)
{
    return row_children(finding, FINDING_CULPRITS);
}

static double magnitude_of(const Row *finding)
{
    return finding->cells[FINDING_MAGNITUDE].real;
}

static bool is_traced(const Row *finding)
{
    return row_number(finding, FINDING_IS_TRACED) != 0;
}

static bool is_left_out(const Row *finding)
{
    return row_number(finding, FINDING_IS_LEFT_OUT) != 0;
}

// One finding that counts makes its episode count, unless it is a guess that a trace has refuted.
static bool outweighs_left_out(const Row *counted, const Row *left_out)
{
    return row_number(counted, FINDING_IS_INFERRED) == 0 || !is_traced(left_out);
}

// Above 0 if the first tells more. A graver finding does, and one that knows better who is to
// blame.
static int compare_telling(const Row *first, const Row *second)
{
    if (is_left_out(first) != is_left_out(second)) {
        const bool is_first_better = is_left_out(second) ? outweighs_left_out(first, second)
                                                         : !outweighs_left_out(second, first);
        return is_first_better ? 1 : -1;
    }
    const uint64_t severities[] = {row_number(first, FINDING_SEVERITY),
                                   row_number(second, FINDING_SEVERITY)};
    const int orders[] = {
        COMPARE(severities[0] > SEVERITY_NOTE, severities[1] > SEVERITY_NOTE),
        COMPARE(is_traced(first), is_traced(second)),
        COMPARE(severities[0], severities[1]),
        COMPARE(table_count(culprits_of(first)) > 0, table_count(culprits_of(second)) > 0),
        COMPARE(row_number(second, FINDING_IS_INFERRED), row_number(first, FINDING_IS_INFERRED)),
    };
    for (size_t index = 0; index < LENGTH_OF(orders); index++) {
        if (orders[index] != 0) {
            return orders[index];
        }
    }
    return 0;
}

static bool is_before(const void *episode, const void *identity)
{
    return key_compare(((const Episode *)episode)->identity, *(const Key *)identity) < 0;
}

// The place of the first open episode whose identity is not below this one.
static size_t place_of(const Episodes *episodes, Key identity)
{
    return count_before(episodes->open.items, episodes->open.count, sizeof(Episode), &identity,
                        is_before);
}

[[gnu::nonnull]]
static Episode episode_of(const Row *finding, const Sample *sample, int64_t began_nanoseconds)
{
    const Moment *now = sample_moment(sample);
    return (Episode){
        .identity = finding_identity(finding),
        .best = row_retain(finding),
        .latest = row_retain(finding),
        .began_nanoseconds = began_nanoseconds,
        .started_nanoseconds = now->wall_nanoseconds - now->uptime_nanoseconds + began_nanoseconds,
    };
}

static Episode *find_or_open(Episodes *episodes, const Row *finding, const Sample *sample)
{
    EpisodeList *open = &episodes->open;
    const Key identity = finding_identity(finding);
    const size_t place = place_of(episodes, identity);
    if (place == open->count || !key_equals(open->items[place].identity, identity)) {
        ARRAY_RESERVE(open, open->count + 1);
        memmove(&open->items[place + 1], &open->items[place],
                (open->count++ - place) * sizeof(Episode));
        open->items[place] = episode_of(
            finding, sample,
            MAX(row_signed(finding, FINDING_BEGAN), episodes->watched_since_nanoseconds));
    }
    return &open->items[place];
}

static void update(Episode *episode, const Row *finding, bool is_best)
{
    replace(&episode->latest, finding);
    if (is_best) {
        replace(&episode->best, finding);
    }
    const double magnitude = magnitude_of(episode->best);
    if (magnitude > episode->magnitude * MAGNITUDE_STEP ||
        magnitude < episode->magnitude / MAGNITUDE_STEP) {
        episode->magnitude = magnitude;
    }
}

// Where blame goes by share of the load, one that is named alone far outweighs all others.
static bool has_taken_over(const Episode *episode, const Table *first, const Table *now)
{
    const Kind kind = episode_kind(episode);
    return (kind == KIND_CPU_SATURATED || kind == KIND_DISK_SATURATED) && table_count(first) == 1 &&
           table_count(now) == 1;
}

// One trouble can follow another with no pause, once those who began it are gone, at rest or
// outdone.
static bool is_new_trouble(const Episode *episode, const Row *finding, const Sample *sample)
{
    const Table *first = culprits_of(episode->first_blamed);
    const Table *now = culprits_of(finding);
    if (is_event(episode) || first == NULL || table_count(now) == 0) {
        return false;
    }
    for (size_t index = 0; index < first->rows.count; index++) {
        const Row *culprit = first->rows.items[index];
        const Reading *process = party_process(culprit, sample);
        if (parties_include(now, culprit) ||
            (index == 0 && process != NULL && reading_is_active(process) &&
             !has_taken_over(episode, first, now))) {
            return false;
        }
    }
    return true;
}

void episodes_note(Episodes *episodes, const Row *finding, const Sample *sample)
{
    Episode *episode = find_or_open(episodes, finding, sample);
    // A trace that corrects a guess tells of the same trouble.
    if (is_traced(finding) && episode->first_blamed != NULL && !is_traced(episode->first_blamed)) {
        replace(&episode->first_blamed, NULL);
    }
    if (is_new_trouble(episode, finding, sample)) {
        release(episode);
        *episode = episode_of(finding, sample, row_signed(finding, FINDING_BEGAN));
    }
    if (episode->first_blamed == NULL && table_count(culprits_of(finding)) > 0) {
        episode->first_blamed = row_retain(finding);
    }
    update(episode, finding, compare_telling(finding, episode->best) >= 0);
}

void episodes_expire(Episodes *episodes, const Sample *sample, double event_seconds,
                     double hold_seconds)
{
    episodes->latest = *sample_moment(sample);
    size_t kept = 0;
    for (size_t index = 0; index < episodes->open.count; index++) {
        Episode episode = episodes->open.items[index];
        const double seconds = row_number(episode.latest, FINDING_IS_TENTATIVE) != 0 ? 0
                               : is_event(&episode)                                  ? event_seconds
                                                                                     : hold_seconds;
        const int64_t oldest =
            episodes->latest.uptime_nanoseconds - nanoseconds_from_seconds(seconds);
        if (row_signed(episode.latest, FINDING_SEEN) < oldest) {
            release(&episode);
            continue;
        }
        update(&episode, episode.latest, row_signed(episode.best, FINDING_SEEN) < oldest);
        episodes->open.items[kept++] = episode;
    }
    episodes->open.count = kept;
}

bool episodes_have(const Episodes *episodes, Kind kind)
{
    return place_of(episodes, (Key){kind}) < place_of(episodes, (Key){kind + 1U});
}

bool episodes_warn_of_victim(const Episodes *episodes, Kind kind, int64_t pid)
{
    const size_t end = place_of(episodes, (Key){kind + 1U});
    for (size_t index = place_of(episodes, (Key){kind}); index < end; index++) {
        const Row *finding = episodes->open.items[index].latest;
        if (row_number(finding, FINDING_SEVERITY) > SEVERITY_NOTE &&
            parties_include_pid(row_children(finding, FINDING_VICTIMS), pid)) {
            return true;
        }
    }
    return false;
}

const Episode *episode_about(const Episodes *episodes, Kind kind, const Reading *row)
{
    const uint64_t about = finding_about(row);
    const size_t end = place_of(episodes, (Key){kind + 1U});
    for (size_t place = place_of(episodes, (Key){kind}); place < end; place++) {
        if (row_number(episodes->open.items[place].latest, FINDING_ABOUT) == about) {
            return &episodes->open.items[place];
        }
    }
    return NULL;
}

bool episodes_have_about(const Episodes *episodes, Kind kind, const Reading *row)
{
    return episode_about(episodes, kind, row) != NULL;
}

void episodes_watch(Episodes *episodes, const Sample *sample)
{
    const Moment *now = sample_moment(sample);
    if (episodes->watched_since_nanoseconds == 0 || !sample_has_interval(sample)) {
        episodes->watched_since_nanoseconds =
            now->uptime_nanoseconds - nanoseconds_from_seconds(sample_seconds(sample));
    }
}

// A suspicion that has passed was nothing, unless the suspect's end cut it short.
static void end(Episodes *episodes, const Episode *episode, const Sample *sample)
{
    const Table *culprits = culprits_of(episode->latest);
    if (row_number(episode->latest, FINDING_IS_TENTATIVE) == 0 ||
        (table_count(culprits) > 0 && party_process(culprits->rows.items[0], sample) == NULL)) {
        ARRAY_PUSH(&episodes->ended, *episode);
    } else {
        release(episode);
    }
}

static bool has_victims(const Row *finding)
{
    return table_count(row_children(finding, FINDING_VICTIMS)) > 0;
}

// A later finding that is as bad takes the place of an earlier one, unless it has lost sight of
// the victims.
static bool is_as_bad(const Row *later, const Row *earlier)
{
    return has_victims(earlier) && !has_victims(later)
               ? magnitude_of(later) > magnitude_of(earlier) * MAGNITUDE_STEP
               : magnitude_of(later) * MAGNITUDE_STEP >= magnitude_of(earlier);
}

// A period tells of an episode at its worst, among the findings that blame whom most of them do.
static bool tells_it_better(Episode *episode, const Row *finding)
{
    const int order = compare_telling(finding, episode->best);
    if (order != 0) {
        return order > 0;
    }
    if (is_event(episode) ||
        parties_have_one_lead(culprits_of(finding), culprits_of(episode->best))) {
        episode->votes++;
        return is_as_bad(finding, episode->best);
    }
    if (episode->votes > 0) {
        episode->votes--;
        return false;
    }
    return true;
}

// The first moments of a watch hold no finding, so one that wavers then has gaps.
static bool may_go_on(const Episode *episode, int64_t nanoseconds)
{
    return row_number(episode->latest, FINDING_IS_TENTATIVE) == 0 &&
           nanoseconds - row_signed(episode->latest, FINDING_SEEN) <= shortest_pause_nanoseconds;
}

static bool goes_on_in(const Episode *episode, const Row *finding)
{
    const int64_t began = row_signed(finding, FINDING_BEGAN);
    return row_cell_equals(episode->latest, finding, FINDING_BEGAN) ||
           (began > row_signed(episode->latest, FINDING_SEEN) && may_go_on(episode, began) &&
            parties_have_one_lead(culprits_of(finding), culprits_of(episode->latest)));
}

// A finding that is only being held may be of a time before the period.
static void add_finding(Episodes *episodes, const Row *finding, const Sample *sample)
{
    const int64_t seen = row_signed(finding, FINDING_SEEN);
    if (seen <= episodes->watched_since_nanoseconds && seen < episodes->latest.uptime_nanoseconds) {
        return;
    }
    Episode *episode = find_or_open(episodes, finding, sample);
    if (!goes_on_in(episode, finding)) {
        end(episodes, episode, sample);
        *episode = episode_of(finding, sample, row_signed(finding, FINDING_BEGAN));
    }
    update(episode, finding, tells_it_better(episode, finding));
    episode->is_listed = true;
}

void episodes_add(Episodes *episodes, const Sample *sample)
{
    episodes->latest = *sample_moment(sample);
    const Readings *findings = sample_table(sample, &finding_table);
    for (size_t index = 0; index < findings->count; index++) {
        add_finding(episodes, findings->items[index].now, sample);
    }
    size_t kept = 0;
    for (size_t index = 0; index < episodes->open.count; index++) {
        Episode episode = episodes->open.items[index];
        if (episode.is_listed || (sample_has_interval(sample) &&
                                  may_go_on(&episode, episodes->latest.uptime_nanoseconds))) {
            episode.is_listed = false;
            episodes->open.items[kept++] = episode;
        } else {
            end(episodes, &episode, sample);
        }
    }
    episodes->open.count = kept;
}

bool episode_is_left_out(const Episode *episode)
{
    return is_left_out(episode->best);
}

static size_t count_left_out(const EpisodeList *list)
{
    size_t count = 0;
    for (size_t index = 0; index < list->count; index++) {
        count += episode_is_left_out(&list->items[index]);
    }
    return count;
}

size_t episodes_count_left_out(const Episodes *episodes)
{
    return count_left_out(&episodes->open) + count_left_out(&episodes->ended);
}
