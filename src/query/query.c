#include "query/query.h"

#include "model/sum.h"
#include "query/exited.h"
#include "query/group.h"
#include "query/notable.h"
#include "tables/catalog.h"
#include "tables/task.h"

#include <stdlib.h>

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
    return (!query->only_notable || task_is_notable(reading)) &&
           (query->keeps == NULL || query->keeps(reading, query->context)) &&
           (query->filter == NULL || filter_keeps(query->filter, reading));
}

bool query_keeps(const Query *query, const Reading *reading)
{
    return (!query->only_active || row_is_busy(reading)) &&
           (!query->table->sparse || reading_is_active(reading)) && query_admits(query, reading);
}

// Returns how many match.
static size_t rank_moved_rows(const Query *query, const Readings *readings, Ranking *ranking,
                              Selection *selection)
{
    size_t matched = 0;
    RowList exited = {};
    for (size_t index = 0; index < readings->moved_count; index++) {
        const Reading *reading = moved_reading_in_walk(readings, index);
        if (!query_keeps(query, reading)) {
            continue;
        }
        if (query->folds_exited && row_number(reading->now, TASK_EXITED) != 0) {
            ARRAY_PUSH(&exited, reading);
        } else {
            matched++;
            ranking_offer(ranking, reading);
        }
    }
    fold_exited(&exited, selection);
    for (size_t index = 0; index < exited.count; index++) {
        ranking_offer(ranking, exited.items[index]);
    }
    free(exited.items);
    return matched + exited.count;
}

static bool is_at_rest(const Reading *reading)
{
    return reading->now == reading->before;
}

// Returns how many match. Most rows are at rest, and those are touched only if need be.
static size_t rank_rows_at_rest(const Query *query, const Readings *readings, Ranking *ranking)
{
    const bool must_test_each = query->only_active || query->keeps != NULL || query->filter != NULL;
    const size_t count = query->table->sparse ? 0 : readings->count;
    size_t matched = 0;
    size_t index = 0;
    for (; index < count && !ranking_beats_rows_at_rest(ranking, &readings->items[index]);
         index++) {
        const Reading *reading = reading_in_walk(readings, index);
        if (is_at_rest(reading) && query_keeps(query, reading)) {
            matched++;
            ranking_offer(ranking, reading);
        }
    }
    if (index < count && !must_test_each) {
        const Sample *sample = readings->items[index].sample;
        return count - readings->moved_count -
               (query->only_notable ? count_idle_kernel_threads(sample, query->table) : 0);
    }
    for (; index < count; index++) {
        const Reading *reading = reading_in_walk(readings, index);
        matched += is_at_rest(reading) && query_keeps(query, reading);
    }
    return matched;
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

static void rank(const Query *query, const Sample *sample, Selection *selection)
{
    const Readings *readings = sample_table(sample, query->table);
    // Near the end of a long list, a heap would cost more than the rows that it saves from sorting.
    const size_t limit = query->limit < readings->count / 2 ? query->limit : 0;
    Ranking ranking = ranking_new(query->order, query->tie_break, limit);
    selection->matched = rank_moved_rows(query, readings, &ranking, selection);
    selection->matched += rank_rows_at_rest(query, readings, &ranking);
    ranking_finish(&ranking, &selection->rows);
}

void query_run(const Query *query, const Sample *sample, Selection *selection)
{
    clear(selection);
    if (query_is_arranged(query)) {
        arrange(query, sample, selection);
        selection->matched = selection->rows.count;
    } else {
        rank(query, sample, selection);
    }
    if (query->limit > 0 && query->limit < selection->rows.count) {
        selection->rows.count = query->limit;
    }
}

void selection_free(Selection *selection)
{
    clear(selection);
    free(selection->rows.items);
    free(selection->branches.items);
    free(selection->sums.items);
    free(selection->all_branches.items);
    free(selection->totals.items);
    *selection = (Selection){};
}
