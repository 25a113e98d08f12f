#include "model/query.h"

#include "model/group.h"
#include "model/sum.h"
#include "tables/catalog.h"
#include "tables/task.h"

#include <stdlib.h>

typedef union SortValue {
    double number;
    const char *text;
} SortValue;

typedef struct Candidate {
    const Reading *reading;
    SortValue values[2];
} Candidate;

// While there is a limit, the candidates are a heap with the worst at its top.
typedef struct Ranking {
    Order orders[2];
    size_t limit;
    ARRAY_OF(Candidate) candidates;
} Ranking;

Order natural_order(const Field *field)
{
    return (Order){field, !field_is_number(field) || field->unit == UNIT_ID};
}

static SortValue sort_value(const Reading *reading, const Field *field)
{
    if (field == NULL || field->unit == UNIT_ROWS) {
        return (SortValue){.text = NULL};
    }
    return field_is_number(field) ? (SortValue){.number = reading_number(reading, field)}
                                  : (SortValue){.text = reading_text(reading, field)};
}

static int compare_values(Order order, SortValue left, SortValue right)
{
    if (order.field == NULL) {
        return 0;
    }
    const bool numbers = field_is_number(order.field);
    const bool left_unknown = numbers ? isnan(left.number) : left.text == NULL;
    const bool right_unknown = numbers ? isnan(right.number) : right.text == NULL;
    if (left_unknown || right_unknown) {
        return left_unknown - right_unknown;
    }
    const int rising =
        numbers ? COMPARE(left.number, right.number) : strverscmp(left.text, right.text);
    return order.ascending ? rising : -rising;
}

static int compare_candidates(const void *left_item, const void *right_item, void *ranking)
{
    const Order *orders = ((const Ranking *)ranking)->orders;
    const Candidate *left = left_item;
    const Candidate *right = right_item;
    int order = compare_values(orders[0], left->values[0], right->values[0]);
    if (order == 0) {
        order = compare_values(orders[1], left->values[1], right->values[1]);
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

static void offer(Ranking *ranking, const Reading *reading)
{
    Candidate candidate = {reading, {sort_value(reading, ranking->orders[0].field)}};
    Candidate *worst = is_full(ranking) ? &ranking->candidates.items[0] : NULL;
    if (worst != NULL &&
        compare_values(ranking->orders[0], candidate.values[0], worst->values[0]) > 0) {
        return;
    }
    candidate.values[1] = sort_value(reading, ranking->orders[1].field);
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

bool row_is_busy(const Reading *reading)
{
    if (field_belongs_to(&task_state, reading->now->type)) {
        const int64_t state = row_signed(reading->now, TASK_STATE);
        if (state == 'R' || state == 'D') {
            return true;
        }
    }
    return reading_is_active(reading);
}

bool query_admits(const Query *query, const Reading *reading)
{
    return (query->keeps == NULL || query->keeps(reading, query->context)) &&
           (query->filter == NULL || filter_keeps(query->filter, reading));
}

bool query_keeps(const Query *query, const Reading *reading)
{
    return (!query->only_active || row_is_busy(reading)) &&
           (!query->table->sparse || reading_is_active(reading)) && query_admits(query, reading);
}

static bool falls_with_activity(Order order, const TableType *table)
{
    return order.field != NULL && !order.ascending && field_is_number(order.field) &&
           field_follows_activity(order.field) && order.field->of.columns[0] < table->column_count;
}

// Whether every place is taken by a row that beats all rows at rest, whose values are 0.
static bool beats_rows_at_rest(const Ranking *ranking, const TableType *table)
{
    if (!is_full(ranking) || !falls_with_activity(ranking->orders[0], table)) {
        return false;
    }
    const SortValue *worst = ranking->candidates.items[0].values;
    return worst[0].number > 0 ||
           (worst[0].number == 0 && falls_with_activity(ranking->orders[1], table) &&
            worst[1].number > 0);
}

// Returns how many rows match. Most rows are at rest, and those are touched only if need be.
static size_t rank_rows(const Query *query, const Readings *readings, Ranking *ranking)
{
    size_t matched = 0;
    for (size_t index = 0; index < readings->moved_count; index++) {
        const Reading *reading = &readings->items[readings->moved[index]];
        if (query_keeps(query, reading)) {
            matched++;
            offer(ranking, reading);
        }
    }
    const bool is_decided = beats_rows_at_rest(ranking, query->table);
    if (is_decided && !query->only_active && !query->table->sparse && query->keeps == NULL &&
        query->filter == NULL) {
        return readings->count;
    }
    for (size_t index = 0; index < readings->count; index++) {
        const Reading *reading = &readings->items[index];
        if (reading->now == reading->before && query_keeps(query, reading)) {
            matched++;
            if (!is_decided) {
                offer(ranking, reading);
            }
        }
    }
    return matched;
}

// Frees the ranking.
static void list_in_order(Ranking *ranking, RowList *rows)
{
    const size_t count = ranking->candidates.count;
    if (count > 1) {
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
    Ranking ranking = {{order, tie_break}};
    for (size_t index = 0; index < rows->count; index++) {
        offer(&ranking, rows->items[index]);
    }
    list_in_order(&ranking, rows);
}

static void clear(Selection *selection)
{
    for (size_t index = 0; index < selection->sums.count; index++) {
        reading_release(&selection->sums.items[index]);
    }
    selection->rows.count = selection->branches.count = selection->sums.count = 0;
}

static void arrange(const Query *query, const Sample *sample, Selection *selection)
{
    if (query->group_by == NULL) {
        list_as_tree(query, sample, selection);
        return;
    }
    group_tasks(query, sample, selection);
    for (size_t index = 0; index < selection->sums.count; index++) {
        ARRAY_PUSH(&selection->rows, &selection->sums.items[index]);
    }
    rows_sort(&selection->rows, query->order, query->tie_break);
}

void query_run(const Query *query, const Sample *sample, Selection *selection)
{
    clear(selection);
    if (query_is_arranged(query)) {
        arrange(query, sample, selection);
        selection->matched = selection->rows.count;
        if (query->limit > 0 && query->limit < selection->matched) {
            selection->rows.count = query->limit;
        }
        return;
    }
    Ranking ranking = {{query->order, query->tie_break}, query->limit};
    selection->matched = rank_rows(query, sample_table(sample, query->table), &ranking);
    list_in_order(&ranking, &selection->rows);
}

void selection_free(Selection *selection)
{
    clear(selection);
    free(selection->rows.items);
    free(selection->branches.items);
    free(selection->sums.items);
    free(selection->all_branches.items);
    free(selection->totals.items);
    *selection = (Selection){0};
}
