#include "model/ranking.h"

#include <stdlib.h>

typedef union SortValue {
    double number; // rises in the wanted order, and is infinite for unknown
    const char *text;
} SortValue;

struct Candidate {
    const Reading *reading;
    SortValue values[2];
};

Order natural_order(const Field *field)
{
    return (Order){field, !field_is_number(field) || field->unit == UNIT_ID};
}

static bool is_by_text(Order order)
{
    return order.field != NULL && order.field->unit != UNIT_ROWS && !field_is_number(order.field);
}

static bool is_by_activity(Order order)
{
    return order.field != NULL && field_is_number(order.field) &&
           field_follows_activity(order.field);
}

Ranking ranking_new(Order order, Order tie_break, size_t limit)
{
    return (Ranking){{order, tie_break},
                     {is_by_text(order), is_by_text(tie_break)},
                     {is_by_activity(order), is_by_activity(tie_break)},
                     limit};
}

static SortValue sort_value(const Ranking *ranking, size_t level, const Reading *reading)
{
    const Order order = ranking->orders[level];
    if (ranking->is_text[level]) {
        return (SortValue){.text = reading_text(reading, order.field)};
    }
    const bool has_number = order.field != NULL && order.field->unit != UNIT_ROWS;
    const double number = has_number ? reading_number(reading, order.field) : NAN;
    if (isnan(number)) {
        return (SortValue){INFINITY};
    }
    return (SortValue){order.ascending ? number : -number};
}

static int compare_texts(const char *left, const char *right, bool ascending)
{
    if (left == NULL || right == NULL) {
        return (left == NULL) - (right == NULL);
    }
    // Many tasks have one name, and often one copy of it, which is much quicker to see.
    const int rising = left == right || strcmp(left, right) == 0 ? 0 : strverscmp(left, right);
    return ascending ? rising : -rising;
}

static inline int compare_at(const Ranking *ranking, size_t level, const Candidate *left,
                             const Candidate *right)
{
    const SortValue one = left->values[level];
    const SortValue other = right->values[level];
    return ranking->is_text[level]
               ? compare_texts(one.text, other.text, ranking->orders[level].ascending)
               : COMPARE(one.number, other.number);
}

static int compare_candidates(const void *left_item, const void *right_item, void *ranking)
{
    const Candidate *left = left_item;
    const Candidate *right = right_item;
    int order = compare_at(ranking, 0, left, right);
    if (order == 0) {
        order = compare_at(ranking, 1, left, right);
    }
    return order != 0 ? order : COMPARE(left->reading, right->reading);
}

static void sift_down(Ranking *ranking, size_t index)
{
    Candidate *heap = ranking->candidates.items;
    for (size_t child; (child = 2 * index + 1) < ranking->candidates.count; index = child) {
        if (child + 1 < ranking->candidates.count &&
            compare_candidates(&heap[child + 1], &heap[child], ranking) > 0) {
            child++;
        }
        if (compare_candidates(&heap[child], &heap[index], ranking) <= 0) {
            return;
        }
        const Candidate lower = heap[index];
        heap[index] = heap[child];
        heap[child] = lower;
    }
}

static bool is_full(const Ranking *ranking)
{
    return ranking->limit > 0 && ranking->candidates.count == ranking->limit;
}

// No row at rest can do better. Amounts of activity are 0 for it, or unknown.
static SortValue best_at_rest(const Ranking *ranking, size_t level, const TableType *table)
{
    const Field *field = ranking->orders[level].field;
    if (field == NULL) {
        return (SortValue){INFINITY};
    }
    const bool is_zero =
        ranking->follows_activity[level] && field->of.columns[0] < table->column_count;
    return (SortValue){is_zero ? 0 : -INFINITY};
}

// Where the first values decide, or the row is at rest, its tie-break need not be derived.
static bool cannot_beat(const Ranking *ranking, Candidate candidate, bool is_at_rest)
{
    const Reading *reading = candidate.reading;
    const Candidate *worst = &ranking->candidates.items[0];
    if (!is_at_rest || ranking->is_text[1]) {
        return compare_at(ranking, 0, &candidate, worst) > 0;
    }
    candidate.values[1] = best_at_rest(ranking, 1, reading->now->type);
    return compare_candidates(&candidate, worst, (void *)ranking) > 0;
}

void ranking_offer(Ranking *ranking, const Reading *reading)
{
    Candidate candidate = {reading, {sort_value(ranking, 0, reading)}};
    Candidate *worst = is_full(ranking) ? &ranking->candidates.items[0] : NULL;
    if (worst != NULL && cannot_beat(ranking, candidate, reading->now == reading->before)) {
        return;
    }
    candidate.values[1] = sort_value(ranking, 1, reading);
    if (worst == NULL) {
        ARRAY_PUSH(&ranking->candidates, candidate);
        for (size_t index = is_full(ranking) ? ranking->limit / 2 : 0; index > 0; index--) {
            sift_down(ranking, index - 1);
        }
    } else if (compare_candidates(&candidate, worst, ranking) < 0) {
        *worst = candidate;
        sift_down(ranking, 0);
    }
}

bool ranking_beats_rows_at_rest(const Ranking *ranking, const Reading *first)
{
    const bool can_tell = ranking->follows_activity[0] || ranking->orders[0].field == NULL;
    if (!can_tell || !is_full(ranking)) {
        return false;
    }
    const TableType *table = first->now->type;
    const Candidate best = {first, {best_at_rest(ranking, 0, table)}};
    return cannot_beat(ranking, best, true);
}

static bool is_in_order(Ranking *ranking)
{
    const Candidate *candidates = ranking->candidates.items;
    for (size_t index = 1; index < ranking->candidates.count; index++) {
        if (compare_candidates(&candidates[index - 1], &candidates[index], ranking) > 0) {
            return false;
        }
    }
    return true;
}

void ranking_finish(Ranking *ranking, RowList *rows)
{
    const size_t count = ranking->candidates.count;
    if (count > 1 && !is_in_order(ranking)) {
        qsort_r(ranking->candidates.items, count, sizeof(Candidate), compare_candidates, ranking);
    }
    rows->count = 0;
    for (size_t index = 0; index < count; index++) {
        ARRAY_PUSH(rows, ranking->candidates.items[index].reading);
    }
    free(ranking->candidates.items);
}

void rows_sort(RowList *rows, Order order, Order tie_break)
{
    Ranking ranking = ranking_new(order, tie_break, 0);
    ARRAY_RESERVE(&ranking.candidates, rows->count);
    for (size_t index = 0; index < rows->count; index++) {
        ranking_offer(&ranking, rows->items[index]);
    }
    ranking_finish(&ranking, rows);
}
