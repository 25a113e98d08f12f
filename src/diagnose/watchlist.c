#include "diagnose/watchlist.h"

#include "diagnose/leaders.h"
#include "diagnose/processes.h"
#include "tables/cgroup.h"
#include "tables/task.h"

#include <stdlib.h>

typedef bool (*Matters)(const Row *row, const Thresholds *limit);

static bool is_blocked(const Row *task, const Thresholds *)
{
    return row_number(task, TASK_STATE) == 'D';
}

static bool is_runnable(const Row *task, const Thresholds *)
{
    return row_number(task, TASK_STATE) == 'R';
}

static bool is_zombie(const Row *process, const Thresholds *)
{
    return awaits_reaping(process);
}

static bool is_short_of_files(const Row *process, const Thresholds *limit)
{
    const double most = (double)row_signed(process, TASK_OPEN_FILES_LIMIT);
    // Sandboxes lower the limit to a handful on purpose.
    return most >= limit->least_limit &&
           (double)row_number(process, TASK_OPEN_FILES) >= most * limit->limit_used_pct / 100;
}

double notable_use_pct(const Thresholds *limit)
{
    return fmin(50, limit->limit_used_pct);
}

static bool may_be_filled(const Row *cgroup, ColumnId used, ColumnId most, const Thresholds *limit)
{
    return row_knows(cgroup, most) &&
           (!row_knows(cgroup, used) ||
            100 * (double)row_number(cgroup, used) >=
                notable_use_pct(limit) * (double)row_number(cgroup, most));
}

static bool is_filled(const Row *cgroup, const Thresholds *limit)
{
    return may_be_filled(cgroup, CGROUP_MEMORY, CGROUP_MEMORY_LIMIT, limit) ||
           may_be_filled(cgroup, CGROUP_PIDS, CGROUP_PIDS_LIMIT, limit);
}

static int compare_readings(const void *left, const void *right)
{
    return key_compare((*(const Reading *const *)left)->now->key,
                       (*(const Reading *const *)right)->now->key);
}

static void update(Watched *watched, const Sample *sample, const TableType *table, Matters matters,
                   const Thresholds *limit)
{
    watched->readings.count = 0;
    for (size_t index = 0; index < watched->keys.count; index++) {
        const Reading *row = sample_find(sample, table, watched->keys.items[index]);
        if (row != NULL && row->now == row->before) {
            ARRAY_PUSH(&watched->readings, row);
        }
    }
    const size_t at_rest = watched->readings.count;
    const Readings *rows = sample_table(sample, table);
    for (size_t index = 0; index < rows->moved_count; index++) {
        const Reading *row = moved_reading(rows, index);
        if (matters(row->now, limit)) {
            ARRAY_PUSH(&watched->readings, row);
        }
    }
    if (at_rest > 0 && watched->readings.count > at_rest) {
        ARRAY_SORT(&watched->readings, compare_readings);
    }
    watched->keys.count = 0;
    for (size_t index = 0; index < watched->readings.count; index++) {
        ARRAY_PUSH(&watched->keys, watched->readings.items[index]->now->key);
    }
}

const TableType *finest_tasks(const Sample *sample)
{
    return sample_table(sample, &thread_table)->count > 0 ? &thread_table : &process_table;
}

void watchlist_update(Watchlist *watchlist, const Sample *sample, const Thresholds *limit)
{
    update(&watchlist->blocked, sample, finest_tasks(sample), is_blocked, limit);
    update(&watchlist->runnable, sample, finest_tasks(sample), is_runnable, limit);
    update(&watchlist->zombies, sample, &process_table, is_zombie, limit);
    update(&watchlist->short_of_files, sample, &process_table, is_short_of_files, limit);
    update(&watchlist->filled_cgroups, sample, &cgroup_table, is_filled, limit);
}

static void free_watched(Watched *watched)
{
    free(watched->readings.items);
    free(watched->keys.items);
}

void watchlist_free(Watchlist *watchlist)
{
    free_watched(&watchlist->blocked);
    free_watched(&watchlist->runnable);
    free_watched(&watchlist->zombies);
    free_watched(&watchlist->short_of_files);
    free_watched(&watchlist->filled_cgroups);
}
