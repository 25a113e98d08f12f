#include "diagnose/standing.h"

#include "tables/finding.h"

#include <stdlib.h>

// A finding moves among its equals once its magnitude has changed by this factor.
static const double MAGNITUDE_STEP = 1.25;

typedef struct Ranked {
    const StandingFinding *finding;
    Severity severity;
    const char *cause;
} Ranked;

static Severity severity_of(const Row *finding)
{
    return (Severity)row_number(finding, FINDING_SEVERITY);
}

static const Table *culprits_of(const Row *finding)
{
    return row_children(finding, FINDING_CULPRITS);
}

bool culprits_include(const Table *culprits, int64_t pid)
{
    for (size_t index = 0; index < table_count(culprits); index++) {
        if (row_signed(culprits->rows.items[index], CULPRIT_PID) == pid) {
            return true;
        }
    }
    return false;
}

static void replace(const Row **place, const Row *row)
{
    row_retain(row);
    row_release(*place);
    *place = row;
}

static void forget(Standing *standing, size_t index)
{
    StandingFinding *finding = &standing->items[index];
    row_release(finding->best);
    row_release(finding->latest);
    memmove(finding, finding + 1, (--standing->count - index) * sizeof *finding);
}

void standing_clear(Standing *standing)
{
    while (standing->count > 0) {
        forget(standing, standing->count - 1);
    }
    free(standing->items);
    *standing = (Standing){};
}

// A graver sighting tells more, and so does one that knows who is to blame.
static unsigned how_telling(const Row *finding)
{
    return severity_of(finding) * 2 + (table_count(culprits_of(finding)) > 0);
}

Key finding_identity(const Row *finding)
{
    const Kind kind = kind_with_id(row_text(finding, FINDING_ID));
    const char *subject = row_text(finding, FINDING_SUBJECT);
    const bool is_one_of_many = (finding_kinds[kind].traits & PER_SUBJECT) != 0 && subject != NULL;
    return (Key){kind, is_one_of_many ? span_hash(span_of(subject)) : 0};
}

// The place of the first finding whose identity is not below this one.
static size_t place_of(const Standing *standing, Key identity)
{
    size_t low = 0;
    size_t high = standing->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (key_compare(standing->items[middle].identity, identity) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static StandingFinding *find_or_add(Standing *standing, const Row *row)
{
    const Key identity = finding_identity(row);
    const size_t place = place_of(standing, identity);
    if (place == standing->count || !key_equals(standing->items[place].identity, identity)) {
        ARRAY_RESERVE(standing, standing->count + 1);
        StandingFinding *finding = &standing->items[place];
        memmove(finding + 1, finding, (standing->count++ - place) * sizeof *finding);
        *finding = (StandingFinding){identity, (Kind)identity.major, row_retain(row),
                                     row_retain(row), row_signed(row, FINDING_BEGAN)};
    }
    return &standing->items[place];
}

void standing_offer(Standing *standing, const Row *row)
{
    StandingFinding *finding = find_or_add(standing, row);
    replace(&finding->latest, row);
    if (how_telling(row) >= how_telling(finding->best)) {
        replace(&finding->best, row);
    }
    const double magnitude = finding->best->cells[FINDING_MAGNITUDE].real;
    if (magnitude > finding->magnitude * MAGNITUDE_STEP ||
        magnitude < finding->magnitude / MAGNITUDE_STEP) {
        finding->magnitude = magnitude;
    }
}

void standing_offer_all(Standing *standing, const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    for (size_t index = 0; index < findings->count; index++) {
        standing_offer(standing, findings->items[index].now);
    }
    standing_withdraw_tentative(standing, sample_moment(sample)->uptime_nanoseconds);
}

void standing_expire(Standing *standing, int64_t events_nanoseconds, int64_t states_nanoseconds)
{
    for (size_t index = standing->count; index-- > 0;) {
        StandingFinding *finding = &standing->items[index];
        const bool is_event = (finding_kinds[finding->kind].traits & EVENT) != 0;
        const int64_t oldest = is_event ? events_nanoseconds : states_nanoseconds;
        if (row_signed(finding->latest, FINDING_SEEN) < oldest) {
            forget(standing, index);
        } else if (row_signed(finding->best, FINDING_SEEN) < oldest) {
            replace(&finding->best, finding->latest);
        }
    }
}

void standing_withdraw_tentative(Standing *standing, int64_t now_nanoseconds)
{
    for (size_t index = standing->count; index-- > 0;) {
        const Row *latest = standing->items[index].latest;
        if (row_number(latest, FINDING_IS_TENTATIVE) != 0 &&
            row_signed(latest, FINDING_SEEN) != now_nanoseconds) {
            forget(standing, index);
        }
    }
}

bool standing_has(const Standing *standing, Kind kind)
{
    const size_t place = place_of(standing, (Key){kind});
    return place < standing->count && standing->items[place].kind == kind;
}

// Two findings that each name their own culprits are two troubles.
static bool may_share_culprits(const Row *cause, const Row *symptom)
{
    const Table *suspects = culprits_of(symptom);
    if (table_count(suspects) == 0 || table_count(culprits_of(cause)) == 0) {
        return true;
    }
    return culprits_include(culprits_of(cause), row_signed(suspects->rows.items[0], CULPRIT_PID));
}

static bool explains(const StandingFinding *cause, const StandingFinding *symptom)
{
    return kind_can_cause(cause->kind, symptom->kind) && severity_of(cause->best) > SEVERITY_NOTE &&
           cause->began_nanoseconds <= row_signed(symptom->latest, FINDING_SEEN) &&
           symptom->began_nanoseconds <= row_signed(cause->latest, FINDING_SEEN) &&
           may_share_culprits(cause->best, symptom->best);
}

static int compare_ranks(const void *left, const void *right)
{
    const Ranked *first = left;
    const Ranked *second = right;
    const int orders[] = {
        COMPARE(second->severity, first->severity),
        COMPARE(first->finding->kind, second->finding->kind),
        COMPARE(second->finding->magnitude, first->finding->magnitude),
        COMPARE(first->finding->began_nanoseconds, second->finding->began_nanoseconds),
    };
    for (size_t index = 0; index < LENGTH_OF(orders); index++) {
        if (orders[index] != 0) {
            return orders[index];
        }
    }
    return strverscmp(row_text(first->finding->best, FINDING_SUBJECT),
                      row_text(second->finding->best, FINDING_SUBJECT));
}

// A cause is as grave as its gravest symptom, which puts it first. `ranked` is in the order of
// the kinds, so that going backwards passes this along a chain of causes.
static void link_causes(const Standing *standing, Ranked ranked[])
{
    for (size_t symptom = standing->count; symptom-- > 0;) {
        const size_t first_of_its_kind = place_of(standing, (Key){ranked[symptom].finding->kind});
        for (size_t cause = first_of_its_kind; cause-- > 0;) {
            if (explains(ranked[cause].finding, ranked[symptom].finding)) {
                ranked[symptom].cause = finding_kinds[ranked[cause].finding->kind].id;
                if (ranked[symptom].severity > ranked[cause].severity) {
                    ranked[cause].severity = ranked[symptom].severity;
                }
            }
        }
    }
}

static void append_ranked(Table *table, const Ranked *ranked)
{
    Row *row = table_append(table);
    for (ColumnId column = 0; column < finding_table.column_count; column++) {
        row_copy_cell(row, ranked->finding->best, column);
    }
    row_set(row, FINDING_SEVERITY, ranked->severity);
    row_set_string(row, FINDING_CAUSE, ranked->cause);
    row_set_signed(row, FINDING_BEGAN, ranked->finding->began_nanoseconds);
    row_copy_cell(row, ranked->finding->latest, FINDING_SEEN);
}

Table *standing_rank(const Standing *standing)
{
    ARRAY_OF(Ranked) ranked = {};
    for (size_t index = 0; index < standing->count; index++) {
        const StandingFinding *finding = &standing->items[index];
        ARRAY_PUSH(&ranked, (Ranked){finding, severity_of(finding->best)});
    }
    link_causes(standing, ranked.items);
    ARRAY_SORT(&ranked, compare_ranks);

    Table *table = table_new(&finding_table);
    for (size_t index = 0; index < ranked.count; index++) {
        append_ranked(table, &ranked.items[index]);
    }
    free(ranked.items);
    return table;
}
