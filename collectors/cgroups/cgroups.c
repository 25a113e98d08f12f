// Decides which cgroups to read. Nearly all that a cgroup counts needs one of its tasks to run, so:
//  - a warm one, which moved at its last read, is read whole;
//  - a cold one has only its CPU time read, and not even that while its parent's time is explained
//    by its warm siblings' or, in a crowd, by the processes that are known to have run;
//  - where v1 leaves a cgroup with no clock, a few cheap files stand in for it, if one of its
//    processes may have run;
//  - while the kernel reclaims memory, the cold ones are asked in turn how much they have left;
//  - each cold one gets a look now and then, for the files that others delete from its cache.
#include "collectors/cgroups/rows.h"
#include "collectors/cgroups/runners.h"
#include "collectors/cgroups/texts.h"
#include "collectors/reading/cpu_list.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/table_changes.h"
#include "tables/cgroup.h"
#include "tables/memory.h"
#include "tables/task.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    UNEXPLAINED_MICROSECONDS = 50,
    LEAST_READS_BETWEEN_LOOKS = 60,
    MOST_LOOKS_IN_A_READ = 25,
    MOST_RECLAIM_LOOKS_IN_A_READ = 200,
    // A cgroup that has less is not worth a look for reclaim.
    NOTABLE_MEMORY_BYTES = 1 << 20,
    // Among so many, looking through the processes is cheaper than asking each, as in a crowd.
    CROWDED_TREE = 256,
    // Processes and cgroups are read at different moments, and a running task's time lags a tick.
    RUNNER_SKEW_MICROSECONDS = 20000,
};

typedef ARRAY_OF(Cgroup *) CgroupList;

// In v1 a task can be in a cgroup of one hierarchy and not in its namesake in the clock's.
static bool has_trusted_clock(const CgroupPass *pass, const Cgroup *cgroup)
{
    if (row_number(cgroup->row, CGROUP_CPU_TIME) > 0) {
        return true;
    }
    const CgroupTree *tree = pass->reader.tree;
    for (Controller controller = CONTROLLER_CPU; controller < CONTROLLER_COUNT; controller++) {
        if (cgroup_has(tree, cgroup, controller) &&
            tree->hierarchies[controller].place != tree->hierarchies[cgroup->clock].place) {
            return false;
        }
    }
    return row_knows(cgroup->row, CGROUP_CPU_TIME);
}

static bool shares_clock(const Cgroup *cgroup, const Cgroup *child)
{
    return row_knows(cgroup->row, CGROUP_CPU_TIME) && row_knows(child->row, CGROUP_CPU_TIME) &&
           cgroup->clock == child->clock;
}

// The children are read a moment later, so this errs on the low side.
static int64_t own_microseconds(const Cgroup *cgroup)
{
    uint64_t own = row_number(cgroup->row, CGROUP_CPU_TIME);
    for (size_t index = 0; index < cgroup->children.count; index++) {
        const Cgroup *child = cgroup->children.items[index];
        own -= shares_clock(cgroup, child) ? row_number(child->row, CGROUP_CPU_TIME) : 0;
    }
    return (int64_t)own;
}

// Returns whether it read the cgroup.
static bool read_if_active(const CgroupPass *pass, Cgroup *cgroup)
{
    if (cgroup->row == NULL && !cgroup_exists(cgroup)) {
        return true;
    }
    if (cgroup->row == NULL || cgroup->is_touched) {
        cgroup_row_read_afresh(pass, cgroup);
    } else if (cgroup->is_warm || cgroup->parent == NULL || cgroup->parent->row == NULL) {
        cgroup_row_read_use(pass, cgroup);
    } else {
        return false;
    }
    return true;
}

static bool has_newcomers(const CgroupPass *pass, const Cgroup *cgroup)
{
    return pass->collection->moment->uptime_nanoseconds < cgroup->has_newcomers_until_nanoseconds;
}

static bool has_runners(const CgroupPass *pass, const Cgroup *cgroup)
{
    Cgroups *state = pass->state;
    if (state->marked_at_read != state->read_count) {
        state->marked_at_read = state->read_count;
        mark_runners(&state->tree, pass->collection, state->processes, state->read_count);
    }
    return cgroup->ran_at_read == state->read_count;
}

static bool is_in_crowd(const CgroupPass *pass, const Cgroup *cgroup)
{
    return cgroup->parent->children.count > CGROUP_CROWD ||
           pass->reader.tree->by_path.count > CROWDED_TREE;
}

// A thread can be placed apart from its process, so outside a crowd every cgroup is asked. Where
// processes are hidden, so is one with a limit.
static bool can_go_by_runners(const CgroupPass *pass, const Cgroup *cgroup)
{
    return pass->has_processes && is_in_crowd(pass, cgroup) &&
           (pass->knows_all_runners || !cgroup_row_has_own_limit(cgroup->row));
}

// For one with no clock to go by. It can be refused at a limit while its parent stands still.
static bool may_have_moved(const CgroupPass *pass, const Cgroup *cgroup)
{
    const Cgroup *parent = cgroup->parent;
    if (can_go_by_runners(pass, cgroup) && !has_newcomers(pass, cgroup) &&
        !has_runners(pass, cgroup)) {
        return false;
    }
    return parent->is_warm || parent->parent == NULL || cgroup_row_has_own_limit(cgroup->row);
}

// How many reads it takes to come to every cgroup, at so many in each.
static uint64_t reads_for_all(const CgroupPass *pass, size_t most_in_a_read)
{
    return pass->reader.tree->by_path.count / most_in_a_read + 1;
}

static bool has_turn(const CgroupPass *pass, const Cgroup *cgroup, uint64_t reads_between_turns)
{
    return (cgroup->key.major + pass->state->read_count) % reads_between_turns == 0;
}

static bool may_have_lost_memory(const CgroupPass *pass, const Cgroup *cgroup)
{
    return pass->state->read_count < pass->state->reclaim_until_read &&
           has_turn(pass, cgroup, reads_for_all(pass, MOST_RECLAIM_LOOKS_IN_A_READ)) &&
           row_number(cgroup->row, CGROUP_MEMORY) >= NOTABLE_MEMORY_BYTES;
}

static void read_cold(const CgroupPass *pass, Cgroup *cgroup, bool has_unexplained_time)
{
    const bool is_due = has_turn(
        pass, cgroup, MAX(reads_for_all(pass, MOST_LOOKS_IN_A_READ), LEAST_READS_BETWEEN_LOOKS));
    const bool clock_may_move = has_unexplained_time || has_newcomers(pass, cgroup) ||
                                !shares_clock(cgroup->parent, cgroup);
    unsigned which = may_have_lost_memory(pass, cgroup) ? FILES_MEMORY : 0;
    if (row_knows(cgroup->row, CGROUP_CPU_TIME) && clock_may_move) {
        which |= FILES_CLOCK;
    }
    if (is_due || (!has_trusted_clock(pass, cgroup) && may_have_moved(pass, cgroup))) {
        which |= FILES_CLOCK | FILES_CHEAP;
    }
    if (which != 0) {
        cgroup_row_probe(pass, cgroup, which);
    }
    // Its descriptors go back to those that need them more.
    if (which == 0 || is_due) {
        cgroup_close_files(cgroup);
    }
}

static uint64_t last_active_read(const Cgroup *cgroup)
{
    return MAX(cgroup->moved_at_read, cgroup->ran_at_read);
}

static int compare_latest_activity(const void *left, const void *right)
{
    return COMPARE(last_active_read(*(Cgroup *const *)right),
                   last_active_read(*(Cgroup *const *)left));
}

// The CPU time that the processes directly in it can account for.
static int64_t runners_microseconds(const CgroupPass *pass, const Cgroup *cgroup)
{
    const int64_t used = has_runners(pass, cgroup) ? cgroup->runner_microseconds : 0;
    return used > 0 ? used + RUNNER_SKEW_MICROSECONDS : 0;
}

// Those that ran lately are likeliest to have run again, so they are asked first. In a crowd, a
// little time is left for the next read to explain: somebody always wakes just after the scan.
static void read_cold_children(const CgroupPass *pass, Cgroup *cgroup, CgroupList *cold)
{
    const bool is_crowd = cold->count > CGROUP_CROWD;
    int64_t own = own_microseconds(cgroup);
    const int64_t known = cgroup->own_microseconds + UNEXPLAINED_MICROSECONDS;
    const int64_t explained =
        known + (own > known && is_crowd ? runners_microseconds(pass, cgroup) : 0);
    const int64_t tolerated =
        explained + (is_crowd && pass->knows_all_runners ? RUNNER_SKEW_MICROSECONDS : 0);
    if (own > tolerated) {
        ARRAY_SORT(cold, compare_latest_activity);
    }
    for (size_t index = 0; index < cold->count; index++) {
        Cgroup *child = cold->items[index];
        const uint64_t before = row_number(child->row, CGROUP_CPU_TIME);
        read_cold(pass, child, own > tolerated || child->ran_at_read == pass->state->read_count);
        if (shares_clock(cgroup, child)) {
            own -= (int64_t)(row_number(child->row, CGROUP_CPU_TIME) - before);
        }
    }
    if (own > known) {
        cgroup->own_microseconds = own > tolerated ? own : MIN(own, explained);
    }
}

// The cgroup itself has been read already.
static void read_below(const CgroupPass *pass, Cgroup *cgroup)
{
    CgroupList cold = {};
    for (size_t index = 0; index < cgroup->children.count; index++) {
        if (!read_if_active(pass, cgroup->children.items[index])) {
            ARRAY_PUSH(&cold, cgroup->children.items[index]);
        }
    }
    read_cold_children(pass, cgroup, &cold);
    free(cold.items);
    for (size_t index = 0; index < cgroup->children.count; index++) {
        if (cgroup->children.items[index]->children.count > 0) {
            read_below(pass, cgroup->children.items[index]);
        }
    }
}

static void note_move(const CgroupTree *tree, uint64_t from, uint64_t to)
{
    const uint64_t ends[] = {from, to};
    for (size_t index = 0; from != to && index < LENGTH_OF(ends); index++) {
        Cgroup *cgroup = key_map_get(&tree->by_path, (Key){ends[index]});
        if (cgroup != NULL) {
            cgroup->is_touched = true;
        }
    }
}

static void look_around(const CgroupPass *pass)
{
    Cgroups *state = pass->state;
    const OwnCgroups own = find_own_cgroups(&pass->reader);
    note_move(&state->tree, state->own.cgroup, own.cgroup);
    note_move(&state->tree, state->own.container, own.container);
    state->own = own;
    Span online;
    state->online_cpus = kernel_read(pass->reader.files, &online, "sys/devices/system/cpu/online")
                             ? cpu_list_count(online)
                             : UINT64_MAX;
}

static void note_reclaim(const CgroupPass *pass)
{
    Cgroups *state = pass->state;
    const uint64_t pages = row_number(pass->reader.memory, MEMORY_ALL_STOLEN);
    if (pages != state->reclaimed_pages) {
        state->reclaimed_pages = pages;
        state->reclaim_until_read =
            state->read_count + reads_for_all(pass, MOST_RECLAIM_LOOKS_IN_A_READ);
    }
}

// A process is moved by a write, which makes an event if every cgroup is watched.
static void note_calm(const CgroupTree *tree, const Collection *collection, bool has_changed)
{
    const char *top = tree->hierarchies[CONTROLLER_UNIFIED].top_path;
    const bool is_all_watched = tree->hierarchies[CONTROLLER_UNIFIED].directory != NULL &&
                                strcmp(top, "/") == 0 && !tree->misses_events &&
                                !tree->has_forbidden_watch && sees_root_cgroup(collection);
    CgroupCalm *calm = &collection->notes->cgroup_calm;
    calm->until_nanoseconds = collection->moment->uptime_nanoseconds;
    if (has_changed || !is_all_watched) {
        calm->since_nanoseconds = calm->until_nanoseconds;
    }
}

// The tree must be up to date.
static CgroupPass begin_pass(Cgroups *state, const Collection *collection)
{
    Draft *draft = collection->draft;
    const Row *memory = draft_peek(draft, &memory_table, (Key){});
    const bool has_processes =
        collection->is_live && state->processes != NULL && draft_has(draft, &process_table);
    return (CgroupPass){
        .state = state,
        .reader = {&state->tree, collection->files, collection->is_live, ++state->read_count,
                   memory},
        .collection = collection,
        .has_processes = has_processes,
        // A process that is moved shows only in an event.
        .knows_all_runners =
            has_processes && !state->tree.misses_events && sees_all_processes(collection),
    };
}

static void collect(void *state, Collection *collection)
{
    Cgroups *cgroups = state;
    CgroupTree *tree = &cgroups->tree;
    const bool has_changed = cgroup_tree_refresh(tree, collection);
    draft_amend(collection->draft, &cgroup_table);
    for (size_t index = 0; index < tree->removed.count; index++) {
        draft_remove(collection->draft, &cgroup_table, tree->removed.items[index]);
    }
    tree->removed.count = 0;
    if (tree->root == NULL) {
        if (collection->status.state == COLLECTOR_OK) {
            collection_fail(collection, ENOENT, "a mounted cgroup filesystem");
        }
        return;
    }
    const CgroupPass pass = begin_pass(cgroups, collection);
    if (has_changed) {
        look_around(&pass);
    }
    note_calm(tree, collection, has_changed);
    note_reclaim(&pass);
    read_if_active(&pass, tree->root);
    read_below(&pass, tree->root);
    cgroup_rows_follow_names(&pass);
    cgroup_tree_close_parents(tree);
    table_keep(&cgroups->processes, draft_settle(collection->draft, &process_table));
    if (tree->unreadable_count > 0) {
        collection_partial(collection, "cgroups that cannot be listed: %zu",
                           tree->unreadable_count);
        collection_advise_root(collection, "run as root", NULL);
    }
}

static void *open_cgroups(void)
{
    return NEW(Cgroups);
}

static void close_cgroups(void *opened)
{
    Cgroups *state = opened;
    cgroup_tree_free(&state->tree);
    table_release(state->processes);
    free(state);
}

const Collector cgroups_collector = {
    .name = "cgroups",
    .tables = {&cgroup_table},
    .owns_tables = true,
    .is_slow_to_start = true,
    .open = open_cgroups,
    .collect = collect,
    .close = close_cgroups,
};
