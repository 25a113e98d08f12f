// Decides which cgroups to read. Nearly all that a cgroup counts needs one of its tasks to run, so:
//  - a warm one, which moved at its last read, is read whole;
//  - a cold one has only its CPU time read, and not even that while its parent's time is explained
//    by its warm siblings' or, in a crowd, by the processes that are known to have run;
//  - where v1 leaves a cgroup with no clock, a few cheap files stand in for it;
//  - each cold one gets a look now and then, for the memory that others reclaim from it.
#include "collectors/cgroups/names.h"
#include "collectors/cgroups/own.h"
#include "collectors/cgroups/runners.h"
#include "collectors/cgroups/texts.h"
#include "collectors/reading/cpu_list.h"
#include "collectors/reading/kernel_files.h"
#include "tables/cgroup.h"
#include "tables/task.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    UNEXPLAINED_MICROSECONDS = 50,
    READS_BETWEEN_LOOKS = 60,
    // With more cold children than this, looking through the processes is cheaper than asking each.
    CROWD = 32,
    // Processes and cgroups are read at different moments, and a running task's time lags a tick.
    RUNNER_SKEW_MICROSECONDS = 20000,
};

typedef struct Cgroups {
    CgroupTree tree;
    OwnCgroups own;
    uint64_t online_cpus;
    uint64_t read_count;
    uint64_t marked_at_read; // when the runners were last marked
    uint64_t names_revision;
} Cgroups;

typedef ARRAY_OF(Cgroup *) CgroupList;

typedef struct CgroupPass {
    Cgroups *state;
    CgroupReader reader;
    const Collection *collection;
} CgroupPass;

// Takes over `row`, and returns whether it differs from the one before.
static bool publish(const CgroupPass *pass, Cgroup *cgroup, Row *row)
{
    if (cgroup->row != NULL && row_equals(row, cgroup->row)) {
        row_release(row);
        return false;
    }
    if (cgroup->row != NULL && !row_cell_equals(row, cgroup->row, CGROUP_CPU_TIME)) {
        cgroup->moved_at_read = pass->state->read_count;
    }
    row_release(cgroup->row);
    cgroup->row = row;
    draft_put(pass->collection->draft, row);
    return true;
}

static void lower_to(Row *row, ColumnId limit, const Row *source, ColumnId column, uint64_t scale)
{
    const uint64_t value = row_number(source, column) * scale;
    if (row_knows(source, column) && (!row_knows(row, limit) || value < row_number(row, limit))) {
        row_set(row, limit, value);
    }
}

static void set_effective_limits(const CgroupPass *pass, const Cgroup *cgroup, Row *row)
{
    const Row *parent = cgroup->parent != NULL ? cgroup->parent->row : NULL;
    for (ColumnId limit = CGROUP_CPU_LIMIT; limit <= CGROUP_PIDS_LIMIT; limit++) {
        row_forget(row, limit);
        lower_to(row, limit, parent, limit, 1);
    }
    lower_to(row, CGROUP_CPU_LIMIT, row, CGROUP_CPU_QUOTA, 1);
    if (row_number(row, CGROUP_CPUSET) < pass->state->online_cpus) {
        lower_to(row, CGROUP_CPU_LIMIT, row, CGROUP_CPUSET, PARTS_PER_CPU);
    }
    lower_to(row, CGROUP_MEMORY_LIMIT, row, CGROUP_MEMORY_MAX, 1);
    lower_to(row, CGROUP_MEMORY_LIMIT, row, CGROUP_MEMORY_HIGH, 1);
    lower_to(row, CGROUP_PIDS_LIMIT, row, CGROUP_PIDS_MAX, 1);
}

// Any one of its processes, or 0.
static int32_t first_member(const CgroupPass *pass, const Cgroup *cgroup)
{
    uint64_t pid = 0;
    for (Controller controller = 0; pid == 0 && controller < CONTROLLER_COUNT; controller++) {
        const int descriptor = cgroup_has(pass->reader.tree, cgroup, controller)
                                   ? cgroup_open(pass->reader.tree, pass->reader.files, cgroup,
                                                 controller, "cgroup.procs")
                                   : -1;
        Span text;
        if (descriptor >= 0) {
            if (kernel_read_piece(pass->reader.files, descriptor, &text)) {
                span_take_unsigned(&text, &pid);
            }
            close(descriptor);
        }
    }
    return (int32_t)pid;
}

static void describe(const CgroupPass *pass, const Cgroup *cgroup, Row *row)
{
    Containers *containers = pass->collection->notes->containers;
    const Span path = span_of(cgroup->path);
    ContainerLabel label = containers_label_cgroup(containers, path, 0);
    if (label.needs_member) {
        label = containers_label_cgroup(containers, path, first_member(pass, cgroup));
    }
    cgroup_describe(row, cgroup->path, &label);
}

static void describe_again(const CgroupPass *pass, Cgroup *cgroup)
{
    if (cgroup->row != NULL && cgroup_exists(cgroup)) {
        Row *row = row_copy(cgroup->row);
        describe(pass, cgroup, row);
        publish(pass, cgroup, row);
    }
    for (size_t index = 0; index < cgroup->children.count; index++) {
        describe_again(pass, cgroup->children.items[index]);
    }
}

static void follow_names(const CgroupPass *pass)
{
    const uint64_t revision =
        containers_settle(pass->collection->notes->containers, pass->collection);
    if (revision != pass->state->names_revision) {
        pass->state->names_revision = revision;
        describe_again(pass, pass->state->tree.root);
    }
}

static Row *described_row(const CgroupPass *pass, const Cgroup *cgroup)
{
    Row *row = row_new(&cgroup_table, cgroup->key);
    describe(pass, cgroup, row);
    if (cgroup->parent != NULL && cgroup->parent->row != NULL) {
        row_set_string(row, CGROUP_PARENT, cgroup->parent->path);
    }
    row_set(row, CGROUP_OWN, cgroup->key.major == pass->state->own.cgroup);
    row_set(row, CGROUP_OWN_CONTAINER, cgroup->key.major == pass->state->own.container);
    return row;
}

static bool have_same_limits(const Row *left, const Row *right)
{
    for (ColumnId limit = CGROUP_CPU_LIMIT; limit <= CGROUP_PIDS_LIMIT; limit++) {
        if (!row_cell_equals(left, right, limit)) {
            return false;
        }
    }
    return true;
}

// Reads everything into a blank row, so that a limit or a controller that is gone is forgotten.
static void read_afresh(const CgroupPass *pass, Cgroup *cgroup)
{
    const bool is_first = cgroup->row == NULL;
    cgroup->is_touched = true;
    cgroup_forget_missing_files(cgroup);
    Row *row = described_row(pass, cgroup);
    cgroup_read(&pass->reader, cgroup, row, FILES_CLOCK | FILES_LIMITS | FILES_CHEAP | FILES_USE);
    set_effective_limits(pass, cgroup, row);
    if (is_first || !have_same_limits(row, cgroup->row)) {
        for (size_t index = 0; index < cgroup->children.count; index++) {
            cgroup->children.items[index]->is_touched = true;
        }
    }
    cgroup->is_touched = false;
    publish(pass, cgroup, row);
    // A task that is stalled already moves no clock, so all that ever ran get a second read.
    cgroup->is_warm =
        !is_first || cgroup->key.minor != 0 || row_number(cgroup->row, CGROUP_CPU_TIME) > 0;
}

// Dirty pages are written, and the I/O counted, long after the writer has run.
static void read_use(const CgroupPass *pass, Cgroup *cgroup)
{
    Row *row = row_copy(cgroup->row);
    cgroup_read(&pass->reader, cgroup, row, FILES_CLOCK | FILES_CHEAP | FILES_USE);
    cgroup->is_warm = publish(pass, cgroup, row) || row_number(cgroup->row, CGROUP_DIRTY) > 0;
}

static void probe(const CgroupPass *pass, Cgroup *cgroup, unsigned which)
{
    Row *row = row_copy(cgroup->row);
    cgroup_read(&pass->reader, cgroup, row, which);
    cgroup->is_warm = !row_equals(row, cgroup->row);
    if (cgroup->is_warm) {
        cgroup_read(&pass->reader, cgroup, row, (FILES_CLOCK | FILES_CHEAP | FILES_USE) & ~which);
    }
    publish(pass, cgroup, row);
}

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
    if (!cgroup_exists(cgroup)) {
        return true;
    }
    if (cgroup->row == NULL || cgroup->is_touched) {
        read_afresh(pass, cgroup);
    } else if (cgroup->is_warm || cgroup->parent == NULL || cgroup->parent->row == NULL) {
        read_use(pass, cgroup);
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
        mark_runners(&state->tree, pass->collection, state->read_count);
    }
    return cgroup->ran_at_read == state->read_count;
}

// For one with no clock to go by. In a crowd, its parent's moving says too little.
static bool may_have_run(const CgroupPass *pass, const Cgroup *cgroup)
{
    const Cgroup *parent = cgroup->parent;
    if (!parent->is_warm && parent->parent != NULL) {
        return false;
    }
    return parent->children.count <= CROWD || !pass->collection->is_live ||
           !draft_has(pass->collection->draft, &process_table) || has_newcomers(pass, cgroup) ||
           has_runners(pass, cgroup);
}

static void read_cold(const CgroupPass *pass, Cgroup *cgroup, bool has_unexplained_time)
{
    const Cgroup *parent = cgroup->parent;
    const bool is_due = (cgroup->key.major + pass->state->read_count) % READS_BETWEEN_LOOKS == 0;
    const bool clock_may_move =
        has_unexplained_time || has_newcomers(pass, cgroup) || !shares_clock(parent, cgroup);
    unsigned which = is_due ? FILES_CLOCK | FILES_CHEAP : 0;
    if (row_knows(cgroup->row, CGROUP_CPU_TIME) && clock_may_move) {
        which |= FILES_CLOCK;
    }
    if (!has_trusted_clock(pass, cgroup) &&
        (cgroup_row_has_own_limit(cgroup->row) || may_have_run(pass, cgroup))) {
        which |= FILES_CLOCK | FILES_CHEAP;
    }
    if (which != 0) {
        probe(pass, cgroup, which);
    }
    // Its descriptors go back to those that need them more.
    if (which == 0 || is_due) {
        cgroup_close_files(pass->reader.tree, cgroup);
    }
}

static int compare_latest_moves(const void *left, const void *right)
{
    return COMPARE((*(Cgroup *const *)right)->moved_at_read,
                   (*(Cgroup *const *)left)->moved_at_read);
}

// The CPU time that the processes directly in it can account for.
static int64_t runners_microseconds(const CgroupPass *pass, const Cgroup *cgroup)
{
    const int64_t used = has_runners(pass, cgroup) ? cgroup->runner_microseconds : 0;
    return used > 0 ? used + RUNNER_SKEW_MICROSECONDS : 0;
}

// Those that ran lately are likeliest to have run again, so they are asked first.
static void read_cold_children(const CgroupPass *pass, Cgroup *cgroup, CgroupList *cold)
{
    int64_t own = own_microseconds(cgroup);
    const int64_t known = cgroup->own_microseconds + UNEXPLAINED_MICROSECONDS;
    const int64_t explained =
        known + (own > known && cold->count > CROWD ? runners_microseconds(pass, cgroup) : 0);
    if (own > explained) {
        ARRAY_SORT(cold, compare_latest_moves);
    }
    for (size_t index = 0; index < cold->count; index++) {
        Cgroup *child = cold->items[index];
        const uint64_t before = row_number(child->row, CGROUP_CPU_TIME);
        read_cold(pass, child, own > explained || child->ran_at_read == pass->state->read_count);
        if (shares_clock(cgroup, child)) {
            own -= (int64_t)(row_number(child->row, CGROUP_CPU_TIME) - before);
        }
    }
    if (own > known) {
        cgroup->own_microseconds = own;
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

static void collect(void *state, Collection *collection)
{
    Cgroups *cgroups = state;
    CgroupTree *tree = &cgroups->tree;
    const CgroupPass pass = {cgroups, {tree, collection->files, collection->is_live}, collection};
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
    if (has_changed) {
        look_around(&pass);
    }
    cgroups->read_count++;
    read_if_active(&pass, tree->root);
    read_below(&pass, tree->root);
    follow_names(&pass);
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

static void close_cgroups(void *state)
{
    cgroup_tree_free(&((Cgroups *)state)->tree);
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
