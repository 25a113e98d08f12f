#include "ui/compare/comparison.h"

#include <stdlib.h>

static const double least_score = 0.05;

// A subject in both periods. It is NULL in one that lacks it.
typedef struct Pair {
    const Topic *topic;
    const Rollup *rollups[2];
    const Subject *subjects[2];
} Pair;

// The change as a share of the larger value, which the notable amount pads: so 0.01% to 1% of the
// CPUs scores 0.02, and 45% to 90% scores 0.35.
static double score_of(const Pair *pair, const Measure *measure, const double means[2])
{
    const size_t higher = means[1] > means[0];
    const double score = fabs(means[1] - means[0]) / (means[higher] + measure->notable);
    if (measure->evidence == NULL) {
        return score;
    }
    const double rate = known_or_zero(
        rollup_mean(pair->rollups[higher], pair->subjects[higher], measure->evidence));
    return score * rate / (rate + measure->notable_evidence);
}

// Then it is missing from that period's rollup, and yet may have been there.
static bool may_be_forgotten(const Pair *pair, size_t side)
{
    return pair->subjects[side] == NULL &&
           rollup_may_have_forgotten(pair->rollups[side], pair->subjects[!side]->key);
}

static MeasureChange change_of(const Pair *pair, const Measure *measure)
{
    MeasureChange change = {pair->topic, measure};
    for (size_t side = 0; side < 2; side++) {
        const Subject *subject = pair->subjects[side];
        change.means[side] = rollup_mean(pair->rollups[side], subject, measure->field);
        change.peaks[side] = rollup_peak(pair->rollups[side], subject, measure->field);
        change.is_present[side] = subject != NULL;
        if (may_be_forgotten(pair, side)) { // It had next to nothing of the first measure.
            change.is_present[side] = true;
            change.means[side] = measure == pair->topic->measures ? change.means[side] : NAN;
            change.peaks[side] = NAN;
        }
        if (subject != NULL) {
            change.subject = subject->name;
        }
    }
    change.score = score_of(pair, measure, change.means);
    return change;
}

static void compare_pair(Comparison *comparison, const Pair *pair, bool keeps_all)
{
    Changes *list = topic_is_programs(pair->topic) ? &comparison->programs : &comparison->resources;
    UnmatchedSubject subject = {pair->topic};
    for (const Measure *measure = pair->topic->measures; measure->field != NULL; measure++) {
        const MeasureChange change = change_of(pair, measure);
        subject.name = change.subject;
        subject.score = fmax(subject.score, change.score);
        if (change.score >= (keeps_all ? 0 : least_score)) {
            ARRAY_PUSH(list, change);
        } else if (measure->is_headline && !isnan(change.score)) {
            ARRAY_PUSH(&comparison->steady, change);
        }
    }
    if (may_be_forgotten(pair, 0) || may_be_forgotten(pair, 1)) {
        return;
    }
    if (subject.name != NULL && pair->subjects[0] == NULL) {
        ARRAY_PUSH(&comparison->appeared, subject);
    } else if (subject.name != NULL && pair->subjects[1] == NULL) {
        ARRAY_PUSH(&comparison->vanished, subject);
    }
}

static bool is_ever_known(const Rollup *rollup, const Field *field)
{
    size_t cursor = 0;
    const Subject *subject = rollup_next(rollup, &cursor);
    while (subject != NULL && isnan(rollup_mean(rollup, subject, field))) {
        subject = rollup_next(rollup, &cursor);
    }
    return subject != NULL;
}

static void note_unknown(Comparison *comparison, const Pair *pair)
{
    for (const Measure *measure = pair->topic->measures; measure->field != NULL; measure++) {
        const MeasureChange change = {
            pair->topic, measure,
            .is_present = {is_ever_known(pair->rollups[0], measure->field),
                           is_ever_known(pair->rollups[1], measure->field)}};
        // An average over no requests is not a gap in the recording.
        if (change.is_present[0] != change.is_present[1] && measure->evidence == NULL) {
            ARRAY_PUSH(&comparison->unknown, change);
        }
    }
}

static void compare_topic(Comparison *comparison, size_t index, bool keeps_all)
{
    const Side *sides = comparison->sides;
    Pair pair = {&all_topics[index], {sides[0].rollups[index], sides[1].rollups[index]}};
    note_unknown(comparison, &pair);
    if (rollup_seconds(pair.rollups[0]) == 0 || rollup_seconds(pair.rollups[1]) == 0) {
        return;
    }
    for (size_t side = 0; side < 2; side++) {
        size_t cursor = 0;
        while ((pair.subjects[side] = rollup_next(pair.rollups[side], &cursor)) != NULL) {
            pair.subjects[!side] = rollup_find(pair.rollups[!side], pair.subjects[side]->key);
            if (side == 0 || pair.subjects[0] == NULL) {
                compare_pair(comparison, &pair, keeps_all);
            }
        }
    }
}

static int compare_changes(const void *left_item, const void *right_item)
{
    const MeasureChange *left = left_item;
    const MeasureChange *right = right_item;
    if (left->score != right->score) {
        return COMPARE(right->score, left->score);
    }
    if (left->measure != right->measure || left->subject == NULL) {
        return COMPARE(left->measure, right->measure);
    }
    return strcmp(left->subject, right->subject);
}

static int compare_unmatched(const void *left_item, const void *right_item)
{
    const UnmatchedSubject *left = left_item;
    const UnmatchedSubject *right = right_item;
    if (left->topic != right->topic) {
        return COMPARE(left->topic, right->topic);
    }
    return left->score != right->score ? COMPARE(right->score, left->score)
                                       : strcmp(left->name, right->name);
}

Comparison comparison_of(const Side sides[2], bool keeps_all)
{
    Comparison comparison = {sides};
    for (size_t index = 0; index < TOPIC_COUNT; index++) {
        compare_topic(&comparison, index, keeps_all);
    }
    ARRAY_SORT(&comparison.resources, compare_changes);
    ARRAY_SORT(&comparison.programs, compare_changes);
    ARRAY_SORT(&comparison.appeared, compare_unmatched);
    ARRAY_SORT(&comparison.vanished, compare_unmatched);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    free(comparison->resources.items);
    free(comparison->programs.items);
    free(comparison->steady.items);
    free(comparison->unknown.items);
    free(comparison->appeared.items);
    free(comparison->vanished.items);
}
