// Nothing here recurses, since a chain of processes can be as long as the table.
#include "query/tree.h"

#include "query/query.h"
#include "query/task_sum.h"
#include "tables/task.h"

#include <stdlib.h>
#include <sys/param.h>

void folds_toggle(Folds *folds, Key key)
{
    if (key_map_remove(&folds->exceptions, key) == NULL) {
        key_map_put(&folds->exceptions, key, folds);
    }
}

void folds_toggle_all(Folds *folds)
{
    folds->folds_all = !folds->folds_all;
    folds_free(folds);
}

void folds_free(Folds *folds)
{
    key_map_free(&folds->exceptions, NULL);
}

static bool is_folded(const Folds *folds, const Branch *branch)
{
    return folds != NULL && branch->first_child != NULL &&
           (folds->folds_all && branch->parent != NULL) !=
               (key_map_get(&folds->exceptions, branch->row->now->key) != NULL);
}

void folds_reveal(Folds *folds, const Selection *selection, Key key)
{
    const Branch *branch = selection->branches.count > 0 ? selection->branches.items[0] : NULL;
    while (branch != NULL && !key_equals(branch->row->now->key, key)) {
        branch = branch_next(branch, true);
    }
    while (branch != NULL && (branch = branch->parent) != NULL) {
        if (is_folded(folds, branch)) {
            folds_toggle(folds, branch->row->now->key);
        }
    }
}

static bool is_side_thread(const Reading *task)
{
    return task->now->type == &thread_table &&
           row_signed(task->now, TASK_TID) != row_signed(task->now, TASK_PID);
}

// A thread stands shortly after its main thread, unless the ids have wrapped.
static size_t lower_bound_near(const Readings *tasks, const Reading *task, Key key)
{
    enum { NEAR_ROWS = 8 };
    const Reading *first = task - MIN(task - tasks->items, NEAR_ROWS);
    if (key_compare(first->now->key, key) >= 0 || key_compare(task->now->key, key) < 0) {
        return readings_lower_bound(tasks, key);
    }
    const Readings near = {first, (size_t)(task - first)};
    return (size_t)(first - tasks->items) + readings_lower_bound(&near, key);
}

const Reading *task_parent(const Reading *task)
{
    const double pid = reading_number(task, is_side_thread(task) ? &task_pid : &task_ppid);
    if (!(pid > 0 && pid <= INT32_MAX)) {
        return NULL;
    }
    // One that started later merely has the id that the parent once had.
    const uint64_t later = task->now->key.minor + 1;
    const Key key = task->now->type == &thread_table ? thread_key((int32_t)pid, (int32_t)pid, later)
                                                     : process_key((int32_t)pid, later);
    const Readings *tasks = sample_table(task->sample, task->now->type);
    const size_t index = lower_bound_near(tasks, task, key);
    const Reading *parent = index > 0 ? &tasks->items[index - 1] : NULL;
    return parent != NULL && parent->now->key.major == key.major ? parent : NULL;
}

// The branches stand at the indices of their rows. Those that are left out have no row.
static void find_parents(const Query *query, const Readings *rows, Branch branches[])
{
    for (size_t index = 0; index < rows->count; index++) {
        const Reading *row = reading_in_walk(rows, index);
        const bool is_kept = query_keeps(query, row);
        const Reading *parent = is_kept ? query->tree.parent_of(row) : NULL;
        branches[index] =
            (Branch){is_kept ? row : NULL, parent != NULL ? &branches[parent - rows->items] : NULL};
    }
    for (Branch *branch = branches; branch < branches + rows->count; branch++) {
        if (branch->parent != NULL && branch->parent->row == NULL) {
            branch->parent = NULL;
        }
    }
}

// A climb that meets its own trail has gone round a cycle.
static void cut_cycles(Branch branches[], size_t count)
{
    const Branch **reached_from = allocate_zeroed(count, sizeof(Branch *));
    for (Branch *start = branches; start < branches + count; start++) {
        Branch *branch = start;
        for (; branch != NULL && reached_from[branch - branches] == NULL; branch = branch->parent) {
            reached_from[branch - branches] = start;
        }
        if (branch != NULL && reached_from[branch - branches] == start) {
            branch->parent = NULL;
        }
    }
    free(reached_from);
}

// Links siblings in the order of their keys. Returns the first root.
static Branch *link_siblings(Branch branches[], size_t count)
{
    Branch *first_root = NULL;
    for (size_t index = count; index-- > 0;) {
        Branch *branch = &branches[index];
        if (branch->row != NULL) {
            Branch **first = branch->parent != NULL ? &branch->parent->first_child : &first_root;
            branch->next_sibling = *first;
            *first = branch;
        }
    }
    return first_root;
}

// By their totals. The selection's rows serve as scratch.
static void sort_siblings(Branch **first, const Query *query, Selection *selection)
{
    if (*first == NULL || (*first)->next_sibling == NULL) {
        return;
    }
    Branch *branches = selection->all_branches.items;
    const Reading *totals = selection->totals.items;
    RowList *rows = &selection->rows;
    rows->count = 0;
    for (const Branch *branch = *first; branch != NULL; branch = branch->next_sibling) {
        ARRAY_PUSH(rows, &totals[branch - branches]);
    }
    rows_sort(rows, query->order, query->tie_break);
    Branch **link = first;
    for (size_t index = 0; index < rows->count; index++) {
        *link = &branches[rows->items[index] - totals];
        link = &(*link)->next_sibling;
    }
    *link = NULL;
}

static Branch *deepest_first(Branch *branch)
{
    while (branch != NULL && branch->first_child != NULL) {
        branch = branch->first_child;
    }
    return branch;
}

// `footprints` and `totals` stand at the indices of their branches.
static Reading subtree_total(const Branch *branch, const Branch branches[], const Reading totals[],
                             Footprint footprints[])
{
    TaskSum sum = {};
    task_sum_add(&sum, branch->row);
    for (const Branch *child = branch->first_child; child != NULL; child = child->next_sibling) {
        if (is_side_thread(child->row)) {
            task_sum_add_bare_thread(&sum, child->row);
        } else if (child->first_child == NULL) {
            task_sum_add(&sum, child->row);
        } else {
            task_sum_add_total(&sum, &totals[child - branches], &footprints[child - branches]);
        }
    }
    footprints[branch - branches] = sum.footprint;
    return task_sum_finish(&sum, branch->row->sample, branch->row->now->key, branch->row);
}

// Children come before their parents.
static void add_up(Branch *first_root, size_t count, Selection *selection)
{
    const Branch *branches = selection->all_branches.items;
    Reading *totals = selection->totals.items;
    Footprint *footprints = allocate_zeroed(count, sizeof *footprints);
    for (Branch *branch = deepest_first(first_root); branch != NULL;) {
        if (branch->first_child != NULL) {
            totals[branch - branches] = subtree_total(branch, branches, totals, footprints);
            ARRAY_PUSH(&selection->sums, totals[branch - branches]);
        }
        branch =
            branch->next_sibling != NULL ? deepest_first(branch->next_sibling) : branch->parent;
    }
    free(footprints);
}

Branch *branch_next(const Branch *branch, bool descends)
{
    if (branch->first_child != NULL && descends) {
        return branch->first_child;
    }
    while (branch != NULL && branch->next_sibling == NULL) {
        branch = branch->parent;
    }
    return branch != NULL ? branch->next_sibling : NULL;
}

static void list_branches(Branch *first_root, const TreeShape *shape, Selection *selection)
{
    selection->rows.count = 0;
    for (Branch *branch = first_root; branch != NULL;
         branch = branch_next(branch, !branch->is_folded)) {
        branch->depth = branch->parent != NULL ? branch->parent->depth + 1 : 0;
        branch->is_folded = is_folded(shape->folds, branch);
        const Reading *total = &selection->totals.items[branch - selection->all_branches.items];
        const bool is_summed = branch->is_folded || shape->shows_totals;
        ARRAY_PUSH(&selection->rows, is_summed ? total : branch->row);
        ARRAY_PUSH(&selection->branches, branch);
    }
}

// The kernel's figures for a cgroup hold those of its children already, and an order by id has
// no use for totals.
static bool needs_totals(const Query *query)
{
    const Folds *folds = query->tree.folds;
    const bool has_folds = folds != NULL && (folds->folds_all || folds->exceptions.count > 0);
    const bool is_by_id = query->order.field == &task_tid || query->order.field == &task_pid;
    return field_belongs_to(&task_pid, query->table) &&
           (query->tree.shows_totals || has_folds || !is_by_id);
}

void list_as_tree(const Query *query, const Sample *sample, Selection *selection)
{
    const Readings *rows = sample_table(sample, query->table);
    if (rows->count == 0) {
        return;
    }
    Branch *branches = ARRAY_RESERVE(&selection->all_branches, rows->count);
    Reading *totals = ARRAY_RESERVE(&selection->totals, rows->count);
    memcpy(totals, rows->items, rows->count * sizeof *totals);
    find_parents(query, rows, branches);
    cut_cycles(branches, rows->count);
    Branch *first_root = link_siblings(branches, rows->count);
    if (needs_totals(query)) {
        add_up(first_root, rows->count, selection);
    }
    sort_siblings(&first_root, query, selection);
    for (size_t index = 0; index < rows->count; index++) {
        sort_siblings(&branches[index].first_child, query, selection);
    }
    list_branches(first_root, &query->tree, selection);
}
