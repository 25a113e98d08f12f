#include "diagnose/standing.h"

#include "tables/finding.h"

#include <stdlib.h>

enum {
    // A long watch of a churning machine would otherwise list every passing process.
    MAX_OF_ONE_KIND = 8
};

typedef struct Ranked {
    const StandingFinding *finding;
    Severity severity;
    const char *cause;
    size_t arrival;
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

static StandingFinding *find(const Standing *standing, Kind kind, const Row *row)
{
    for (size_t index = 0; index < standing->count; index++) {
        StandingFinding *finding = &standing->items[index];
        if (finding->kind == kind && ((finding_kinds[kind].traits & PER_SUBJECT) == 0 ||
                                      row_cell_equals(finding->best, row, FINDING_SUBJECT))) {
            return finding;
        }
    }
    return NULL;
}

// Where a kind has its fill, the mildest makes way, unless the newcomer is milder still.
static bool make_room(Standing *standing, Kind kind, const Row *newcomer)
{
    size_t count = 0;
    size_t mildest = 0;
    for (size_t index = 0; index < standing->count; index++) {
        const StandingFinding *finding = &standing->items[index];
        if (finding->kind == kind &&
            (count++ == 0 ||
             severity_of(finding->best) < severity_of(standing->items[mildest].best))) {
            mildest = index;
        }
    }
    if (count < MAX_OF_ONE_KIND) {
        return true;
    }
    if (severity_of(newcomer) < severity_of(standing->items[mildest].best)) {
        return false;
    }
    forget(standing, mildest);
    return true;
}

void standing_offer(Standing *standing, const Row *row)
{
    const Kind kind = kind_with_id(row_text(row, FINDING_ID));
    StandingFinding *finding = find(standing, kind, row);
    if (finding != NULL) {
        replace(&finding->latest, row);
        if (how_telling(row) >= how_telling(finding->best)) {
            replace(&finding->best, row);
        }
    } else if (make_room(standing, kind, row)) {
        ARRAY_PUSH(standing, (StandingFinding){kind, row_retain(row), row_retain(row),
                                               row_signed(row, FINDING_BEGAN)});
    }
}

void standing_offer_all(Standing *standing, const Sample *sample)
{
    const Readings *findings = sample_table(sample, &finding_table);
    for (size_t index = 0; index < findings->count; index++) {
        standing_offer(standing, findings->items[index].now);
    }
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

bool standing_has(const Standing *standing, Kind kind)
{
    for (size_t index = 0; index < standing->count; index++) {
        if (standing->items[index].kind == kind) {
            return true;
        }
    }
    return false;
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

static int compare_kinds(const void *left, const void *right)
{
    const Ranked *first = left;
    const Ranked *second = right;
    const int order = COMPARE(first->finding->kind, second->finding->kind);
    return order != 0 ? order : COMPARE(first->arrival, second->arrival);
}

static int compare_ranks(const void *left, const void *right)
{
    const int order = COMPARE(((const Ranked *)right)->severity, ((const Ranked *)left)->severity);
    return order != 0 ? order : compare_kinds(left, right);
}

// A cause is as grave as its gravest symptom, which puts it first. `ranked` is in the order of
// the kinds, so that going backwards passes this along a chain of causes.
static void link_causes(Ranked ranked[], size_t count)
{
    for (size_t symptom = count; symptom-- > 0;) {
        for (size_t cause = symptom; cause-- > 0;) {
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
        ARRAY_PUSH(&ranked, (Ranked){finding, severity_of(finding->best), NULL, index});
    }
    ARRAY_SORT(&ranked, compare_kinds);
    link_causes(ranked.items, ranked.count);
    ARRAY_SORT(&ranked, compare_ranks);

    Table *table = table_new(&finding_table);
    for (size_t index = 0; index < ranked.count; index++) {
        append_ranked(table, &ranked.items[index]);
    }
    free(ranked.items);
    return table;
}
