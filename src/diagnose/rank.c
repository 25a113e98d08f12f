#include "diagnose/rank.h"

#include "base/clock.h"
#include "diagnose/parties.h"
#include "tables/finding.h"

#include <stdlib.h>

typedef struct Ranked {
    const Episode *episode;
    bool has_ended;
    Severity severity;
    const char *cause;
} Ranked;

typedef ARRAY_OF(Ranked) EpisodeRanking;

static Severity severity_of(const Episode *episode)
{
    return (Severity)row_number(episode->best, FINDING_SEVERITY);
}

static int64_t last_seen(const Episode *episode)
{
    return row_signed(episode->latest, FINDING_SEEN);
}

static int64_t end_on_wall_clock(const Episode *episode)
{
    return episode->started_nanoseconds + last_seen(episode) - episode->began_nanoseconds;
}

// Two findings that each name their own culprits are two troubles.
static bool may_share_culprits(const Episode *cause, const Episode *symptom)
{
    const Table *culprits = row_children(cause->best, FINDING_CULPRITS);
    const Table *suspects = row_children(symptom->best, FINDING_CULPRITS);
    return table_count(suspects) == 0 || table_count(culprits) == 0 ||
           parties_include(culprits, suspects->rows.items[0]);
}

// Uptime starts again with each boot, so only the wall clock places an episode that has ended.
static bool begins_before_end_of(const Ranked *one, const Ranked *other)
{
    return one->episode->began_nanoseconds <= last_seen(other->episode) &&
           (!other->has_ended ||
            one->episode->started_nanoseconds <= end_on_wall_clock(other->episode));
}

static bool explains(const Ranked *cause, const Ranked *symptom)
{
    return kind_can_cause(episode_kind(cause->episode), episode_kind(symptom->episode)) &&
           severity_of(cause->episode) > SEVERITY_NOTE && begins_before_end_of(cause, symptom) &&
           begins_before_end_of(symptom, cause) &&
           may_share_culprits(cause->episode, symptom->episode);
}

static int compare_kinds(const void *left, const void *right)
{
    return COMPARE(episode_kind(((const Ranked *)left)->episode),
                   episode_kind(((const Ranked *)right)->episode));
}

// By kind, but after its cause where a rule has traced it to a later kind.
static size_t place_of(const Ranked *ranked)
{
    const size_t own = episode_kind(ranked->episode);
    const size_t of_cause = ranked->cause != NULL ? kind_with_id(ranked->cause) : 0;
    return of_cause > own ? 2 * of_cause + 1 : 2 * own;
}

static int compare_ranks(const void *left, const void *right)
{
    const Ranked *first = left;
    const Ranked *second = right;
    const int orders[] = {
        COMPARE(second->severity, first->severity),
        COMPARE(place_of(first), place_of(second)),
        COMPARE(second->episode->magnitude, first->episode->magnitude),
        COMPARE(first->episode->started_nanoseconds, second->episode->started_nanoseconds),
    };
    for (size_t index = 0; index < LENGTH_OF(orders); index++) {
        if (orders[index] != 0) {
            return orders[index];
        }
    }
    return strverscmp(row_text(first->episode->best, FINDING_SUBJECT),
                      row_text(second->episode->best, FINDING_SUBJECT));
}

// A cause is as grave as its gravest symptom, which puts it first. Causes are of earlier kinds, so
// going backwards passes this along a chain of them.
static void link_causes(EpisodeRanking *ranking)
{
    ARRAY_SORT(ranking, compare_kinds);
    Ranked *ranked = ranking->items;
    size_t first_of_kind = ranking->count;
    for (size_t symptom = ranking->count; symptom-- > 0;) {
        while (first_of_kind > 0 &&
               compare_kinds(&ranked[first_of_kind - 1], &ranked[symptom]) >= 0) {
            first_of_kind--;
        }
        for (size_t cause = first_of_kind; cause-- > 0;) {
            if (explains(&ranked[cause], &ranked[symptom])) {
                ranked[symptom].cause = row_text(ranked[cause].episode->best, FINDING_ID);
                if (ranked[symptom].severity > ranked[cause].severity &&
                    !episode_is_left_out(ranked[symptom].episode)) {
                    ranked[cause].severity = ranked[symptom].severity;
                }
            }
        }
    }
}

static Row *append_ranked(Table *table, const Ranked *ranked)
{
    const Episode *episode = ranked->episode;
    Row *row = table_append(table);
    for (ColumnId column = 0; column < finding_table.column_count; column++) {
        row_copy_cell(row, episode->best, column);
    }
    row_copy_cell(row, episode->latest, FINDING_IS_TENTATIVE);
    row_set(row, FINDING_SEVERITY, ranked->severity);
    row_set_string(row, FINDING_CAUSE, ranked->cause);
    row_set_string(row, FINDING_SUMMARY, row_text(row, FINDING_SENTENCE));
    row_set_signed(row, FINDING_BEGAN, episode->began_nanoseconds);
    row_set_signed(row, FINDING_SEEN, last_seen(episode));
    row_set_signed(row, FINDING_FROM, episode->started_nanoseconds);
    row_set_signed(row, FINDING_TO, end_on_wall_clock(episode));
    row_set_string(row, FINDING_STARTED, rfc3339_time(episode->started_nanoseconds).text);
    row_set_string(row, FINDING_ENDED,
                   ranked->has_ended ? rfc3339_time(end_on_wall_clock(episode)).text : NULL);
    return row;
}

static void tell_age(Row *row, int64_t nanoseconds)
{
    if (nanoseconds > 0) {
        char *summary =
            format_string("%.0f s ago: %s", fmax(1, round(seconds_from_nanoseconds(nanoseconds))),
                          row_text(row, FINDING_SENTENCE));
        row_set_string(row, FINDING_SUMMARY, summary);
        free(summary);
    }
}

// Ranking gives other findings their causes anew each time.
static Ranked ranked_of(const Episode *episode, bool has_ended)
{
    const bool has_traced_cause = episode_kind(episode) == KIND_TASK_CRASHING;
    return (Ranked){episode, has_ended, severity_of(episode),
                    has_traced_cause ? row_text(episode->best, FINDING_CAUSE) : NULL};
}

static Table *rank(const Episodes *episodes, bool is_for_now)
{
    const int64_t now = episodes->latest.uptime_nanoseconds;
    EpisodeRanking ranking = {};
    for (size_t index = 0; index < episodes->ended.count; index++) {
        ARRAY_PUSH(&ranking, ranked_of(&episodes->ended.items[index], true));
    }
    for (size_t index = 0; index < episodes->open.count; index++) {
        const Episode *episode = &episodes->open.items[index];
        ARRAY_PUSH(&ranking, ranked_of(episode, last_seen(episode) < now));
    }
    link_causes(&ranking);
    ARRAY_SORT(&ranking, compare_ranks);

    Table *table = table_new(&finding_table);
    for (size_t index = 0; index < ranking.count; index++) {
        const Ranked *ranked = &ranking.items[index];
        if (is_for_now) {
            tell_age(append_ranked(table, ranked),
                     now - row_signed(ranked->episode->best, FINDING_SEEN));
        } else if (!episode_is_left_out(ranked->episode)) {
            append_ranked(table, ranked);
        }
    }
    free(ranking.items);
    return table;
}

Table *rank_for_now(const Episodes *episodes)
{
    return rank(episodes, true);
}

Table *rank_for_period(const Episodes *episodes)
{
    return rank(episodes, false);
}
