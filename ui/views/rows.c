#include "ui/views/rows.h"

#include "model/evaluate.h"
#include "tables/inspection.h"
#include "tables/memory.h"
#include "tables/task.h"

bool is_task_table(const TableType *table)
{
    return field_belongs_to(&task_pid, table);
}

const TableType *listed_task_table(const Options *options)
{
    // The threads of one process run on different CPUs.
    const bool needs_threads = options->shows_threads || options->group_by == &task_last_cpu;
    return needs_threads ? &thread_table : &process_table;
}

static bool is_named_by_id(const Reading *task, const Options *options)
{
    const int64_t pid = row_signed(task->now, TASK_PID);
    const int64_t tid = row_signed(task->now, TASK_TID);
    for (size_t index = 0; index < options->pids.count; index++) {
        if (options->pids.items[index] == pid || options->pids.items[index] == tid) {
            return true;
        }
    }
    return false;
}

static bool chooses_descendants(const Options *options)
{
    return options->shows_tree && options->group_by == NULL;
}

static bool has_chosen_pid(const Reading *task, const Options *options)
{
    if (options->pids.count == 0 || is_named_by_id(task, options)) {
        return true;
    }
    if (!chooses_descendants(options)) {
        return false;
    }
    // Reused pids can make a cycle.
    size_t steps_left = sample_table(task->sample, task->now->type)->count;
    const Reading *ancestor = sample_find(task->sample, task->now->type, task->now->key);
    while (ancestor != NULL && !is_named_by_id(ancestor, options)) {
        ancestor = steps_left-- > 0 ? task_parent(ancestor) : NULL;
    }
    return ancestor != NULL;
}

static bool has_user_id(const Reading *task, const UserChoice *user)
{
    const ColumnId last = user->is_any_user ? TASK_FILESYSTEM_UID : TASK_UID;
    for (ColumnId column = TASK_UID; column <= last; column++) {
        if (reading_current(task, column) == user->uid) {
            return true;
        }
    }
    return false;
}

static bool has_chosen_user(const Reading *task, const UserChoice *user)
{
    if (user->name == NULL) {
        return true;
    }
    if (!isnan(user->uid)) {
        return has_user_id(task, user) != user->is_excluded;
    }
    const char *name = reading_text(task, &task_user);
    return (name != NULL && strcmp(name, user->name) == 0) != user->is_excluded;
}

bool task_is_chosen(const Reading *task, const Options *options)
{
    return has_chosen_pid(task, options) && has_chosen_user(task, &options->user) &&
           !(options->hides_kernel_threads && reading_number(task, &task_kernel) > 0);
}

static bool keeps_task(const Reading *task, const void *options)
{
    return task_is_chosen(task, options);
}

static bool sorts_another_table(const Options *options)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        if (options->orders[id].field != NULL && !is_task_table(all_tables[id])) {
            return true;
        }
    }
    return false;
}

TreeShape rows_tree(const Options *options)
{
    return options->shows_tree
               ? (TreeShape){task_parent, .shows_totals = options->shows_tree_totals}
               : (TreeShape){};
}

Query rows_query(const Options *options, const TableType *table, const Field *usual_order)
{
    const bool of_tasks = is_task_table(table);
    Query query = {table, options->orders[of_tasks ? process_table.id : table->id]};
    query.filter = options->filters[of_tasks ? process_table.id : table->id];
    if (query.order.field != NULL || (of_tasks && !sorts_another_table(options))) {
        query.limit = options->top;
    }
    if (query.order.field == NULL && usual_order != NULL) {
        query.order = natural_order(usual_order);
    }
    if (!of_tasks) {
        return query;
    }
    if (query.order.field != NULL && query.order.field != &task_cpu_pct) {
        query.tie_break = natural_order(&task_cpu_pct);
    }
    query.is_cumulative = options->shows_cumulative_time;
    if (query.is_cumulative && query.order.field == &task_cpu_time_seconds) {
        query.order.field = &task_cumulative_time_seconds;
    }
    query.only_active = options->hides_idle_tasks;
    query.group_by = options->group_by;
    query.tree = options->group_by == NULL ? rows_tree(options) : (TreeShape){};
    if (options->pids.count > 0 || options->user.name != NULL || options->hides_kernel_threads) {
        query.keeps = keeps_task;
        query.context = options;
    }
    return query;
}

bool lists_only_named_tasks(const Options *options)
{
    return options->pids.count > 0 && options->pids.count < MAX_WATCHED_TASKS &&
           !chooses_descendants(options);
}

void rows_want_field(const Options *options, const Field *field, Wants *wants)
{
    (lists_only_named_tasks(options) ? wants_add_field : wants_add_field_of_all)(wants, field);
}

static void want_tasks(const Options *options, const Query *query, Wants *wants)
{
    wants_add_table(wants, &process_table);
    for (size_t index = 0; index < options->pids.count; index++) {
        wants_watch(wants, options->pids.items[index], 0);
        wants->details |= DETAIL_FRESH_COMMANDS | DETAIL_FRESH_CGROUPS;
    }
    if (options->user.is_any_user) {
        wants->details |= DETAIL_ALL_USER_IDS;
    }
    // The memory of a sum is made from its members' PSS, and bounded by the machine's.
    if (query->group_by != NULL || query->tree.shows_totals ||
        (query->tree.parent_of != NULL && options->folds_branches)) {
        rows_want_field(options, &task_pss_bytes, wants);
        wants_add_table(wants, &memory_table);
    }
}

void rows_want(const Options *options, const Query *query, Wants *wants)
{
    wants_add_table(wants, query->table);
    if (query->order.field != NULL) {
        rows_want_field(options, query->order.field, wants);
    }
    if (query->group_by != NULL) {
        wants_add_field(wants, query->group_by);
    }
    filter_want(query->filter, wants);
    for (size_t index = 0; is_inspection_table(query->table) && index < options->pids.count;
         index++) {
        wants_focus(wants, options->pids.items[index], 0);
    }
    if (is_task_table(query->table)) {
        want_tasks(options, query, wants);
    }
}

bool chooses_tasks(const Options *options)
{
    return options->shows_threads || options->hides_idle_tasks || options->pids.count > 0 ||
           options->user.name != NULL || options->group_by != NULL || options->shows_tree ||
           options->filters[process_table.id] != NULL ||
           options->orders[process_table.id].field != NULL ||
           (options->top > 0 && !sorts_another_table(options));
}
