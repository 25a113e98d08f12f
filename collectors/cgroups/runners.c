#include "collectors/cgroups/runners.h"

#include "base/clock.h"
#include "collectors/reading/table_changes.h"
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

// A process's cgroup for each controller. Neighbours mostly share them, and the text that says so.
typedef struct Homes {
    const char *lines;
    Cgroup *cgroups[CONTROLLER_COUNT];
} Homes;

static void find_homes(const CgroupTree *tree, const char *lines, Homes *homes)
{
    *homes = (Homes){lines};
    Span paths[CONTROLLER_COUNT];
    cgroup_paths_for(span_of(lines != NULL ? lines : ""), controller_names, CONTROLLER_COUNT,
                     paths);
    for (Controller controller = 0; lines != NULL && controller < CONTROLLER_COUNT; controller++) {
        if (tree->hierarchies[controller].directory != NULL) {
            homes->cgroups[controller] = cgroup_tree_find(tree, paths[controller]);
        }
    }
}

static void mark_homes(const CgroupTree *tree, Homes *homes, const Row *process,
                       int64_t microseconds, uint64_t read_count)
{
    if (row_text(process, TASK_CGROUP_LINES) != homes->lines) {
        find_homes(tree, row_text(process, TASK_CGROUP_LINES), homes);
    }
    for (Controller controller = 0; controller < CONTROLLER_COUNT; controller++) {
        mark(homes->cgroups[controller], controller, microseconds, read_count);
    }
}

void mark_runners(const CgroupTree *tree, const Collection *collection, const Table *earlier,
                  uint64_t read_count)
{
    TableChanges changes = {earlier, draft_settle(collection->draft, &process_table)};
    Homes homes = {};
    for (RowChange change; earlier != NULL && table_changes_take(&changes, &change);) {
        const int64_t used = used_microseconds(change.now, change.before, collection->moment);
        if (change.now == NULL || row_number(change.now, TASK_EXITED) != 0) {
            mark_homes(tree, &homes, change.before, 0, read_count);
        }
        if (change.now != NULL && used > 0) {
            mark_homes(tree, &homes, change.now, used, read_count);
        }
    }
}

// NULL under hidepid and in a pid namespace, which both hide the kernel's threads too.
static const Row *kthreadd_in(const Collection *collection)
{
    enum { KTHREADD_PID = 2 };
    const Row *process =
        table_find_last(draft_settle(collection->draft, &process_table), KTHREADD_PID);
    return row_number(process, TASK_KERNEL) != 0 ? process : NULL;
}

bool sees_all_processes(const Collection *collection)
{
    return !collection->wants->only_watched && kthreadd_in(collection) != NULL;
}

bool sees_root_cgroup(const Collection *collection)
{
    const char *path = row_text(kthreadd_in(collection), TASK_CGROUP);
    return path != NULL && strcmp(path, "/") == 0;
}
