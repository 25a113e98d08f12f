#include "model/periods/pool.h"

#include "model/query/query.h"
#include "model/sample_parts.h"
#include "model/sum.h"
#include "tables/task.h"

#include <stdlib.h>

enum { KEPT_APART = 8 };

// No process has pid 0.
static const Key pool_key = {0, 0};

bool is_pool(const Reading *process)
{
    return key_equals(process->now->key, pool_key);
}

// With all of its life in one part, it ranks there as it would in any longer period.
static bool is_brief(const Reading *process, const Sample *later)
{
    return reading_delta(process, TASK_RUN_TIME) == reading_current(process, TASK_RUN_TIME) &&
           sample_find(later, &process_table, process->now->key) == NULL;
}

// Returns a flag for each row, which the caller frees.
static bool *choose_members(const Readings *processes, const Sample *later)
{
    bool *is_member = allocate_zeroed(processes->count, sizeof *is_member);
    RowList brief = {};
    for (size_t index = 0; index < processes->count; index++) {
        const Reading *process = &processes->items[index];
        is_member[index] = is_pool(process);
        if (!is_pool(process) && is_brief(process, later)) {
            ARRAY_PUSH(&brief, process);
        }
    }
    rows_sort(&brief, natural_order(&task_cpu_pct), (Order){});
    for (size_t rank = KEPT_APART; rank < brief.count; rank++) {
        is_member[brief.items[rank] - processes->items] = true;
    }
    free(brief.items);
    return is_member;
}

static Sum sum_of_members(const Readings *processes, const bool is_member[])
{
    Sum sum = {};
    for (size_t index = 0; index < processes->count; index++) {
        if (is_member[index]) {
            if (sum.now == NULL) {
                sum_begin(&sum, &process_table, pool_key);
            }
            sum_add_member(&sum, &processes->items[index]);
        }
    }
    return sum;
}

void pool_brief_processes(Sample *extract, const Sample *later)
{
    const Readings *processes = sample_table(extract, &process_table);
    if (processes->count <= KEPT_APART || !sample_table(later, &process_table)->is_present) {
        return;
    }
    bool *is_member = choose_members(processes, later);
    SampleTable pooled = {.readings = *processes, .has_total = true}; // An extract sums nothing.
    Sum sum = sum_of_members(processes, is_member);
    if (sum.now != NULL) {
        sample_table_add(&pooled, sum_finish(&sum, extract));
    }
    for (size_t index = 0; index < processes->count; index++) {
        if (!is_member[index]) {
            sample_table_share(extract, &pooled, processes->items[index]);
        }
    }
    sample_table_publish(&pooled);
    sample_drop_rows(extract, &process_table);
    *sample_edit_table(extract, &process_table) = pooled;
    free(is_member);
}
