#include "collectors/cgroups/runners.h"

#include "base/clock.h"
#include "tables/cgroup_path.h"
#include "tables/task.h"

static int64_t rise_of(const Row *process, const Row *before, ColumnId column)
{
    return row_signed(process, column) - row_signed(before, column);
}

// With that of its reaped children, which may have lived between two snapshots.
static int64_t used_microseconds(const Row *process, const Row *before, const Moment *moment)
{
    const int64_t ticks = rise_of(process, before, TASK_CHILDREN_TIME);
    return rise_of(process, before, TASK_RUN_TIME) +
           ticks * (nanoseconds_per_tick(moment->ticks_per_second) / NANOSECONDS_PER_MICROSECOND);
}

static void mark(Cgroup *cgroup, Controller clock, int64_t microseconds, uint64_t read_count)
{
    for (Cgroup *each = cgroup; each != NULL && each->ran_at_read != read_count;
         each = each->parent) {
        each->ran_at_read = read_count;
        each->runner_microseconds = 0;
    }
    if (cgroup != NULL && cgroup->clock == clock) {
        cgroup->runner_microseconds += microseconds;
    }
}

void mark_runners(const CgroupTree *tree, const Collection *collection, uint64_t read_count)
{
    const Table *earlier = snapshot_table(collection->previous, &process_table);
    const Table *processes = draft_settle(collection->draft, &process_table);
    for (size_t index = 0; earlier != NULL && index < table_count(processes); index++) {
        const Row *process = processes->rows.items[index];
        const Row *before = table_find(earlier, process->key);
        const int64_t used =
            process != before ? used_microseconds(process, before, collection->moment) : 0;
        if (used > 0 && row_knows(process, TASK_CGROUP_LINES)) {
            const Span lines = span_of(row_text(process, TASK_CGROUP_LINES));
            for (Controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
                const Span path = cgroup_path_for(lines, controller_names[controller]);
                if (tree->hierarchies[controller].directory != NULL) {
                    mark(cgroup_tree_find(tree, path), controller, used, read_count);
                }
            }
        }
    }
}
