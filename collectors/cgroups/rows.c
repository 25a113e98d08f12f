#include "collectors/cgroups/rows.h"

#include "collectors/cgroups/names.h"
#include "collectors/cgroups/texts.h"
#include "collectors/reading/kernel_files.h"
#include "tables/cgroup.h"

#include <unistd.h>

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

void cgroup_rows_follow_names(const CgroupPass *pass)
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
void cgroup_row_read_afresh(const CgroupPass *pass, Cgroup *cgroup)
{
    const bool is_first = cgroup->row == NULL;
    cgroup->is_touched = true;
    cgroup->missing_files = 0;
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
void cgroup_row_read_use(const CgroupPass *pass, Cgroup *cgroup)
{
    Row *row = row_copy(cgroup->row);
    cgroup_read(&pass->reader, cgroup, row, FILES_CLOCK | FILES_CHEAP | FILES_USE);
    cgroup->is_warm = publish(pass, cgroup, row) || row_number(cgroup->row, CGROUP_DIRTY) > 0;
}

void cgroup_row_probe(const CgroupPass *pass, Cgroup *cgroup, unsigned which)
{
    Row *row = row_copy(cgroup->row);
    cgroup_read(&pass->reader, cgroup, row, which);
    cgroup->is_warm = !row_equals(row, cgroup->row);
    if (cgroup->is_warm) {
        cgroup_read(&pass->reader, cgroup, row, (FILES_CLOCK | FILES_CHEAP | FILES_USE) & ~which);
    }
    publish(pass, cgroup, row);
}
