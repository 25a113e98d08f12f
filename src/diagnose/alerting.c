#include "diagnose/alerting.h"

#include "diagnose/finding.h"
#include "diagnose/leaders.h"
#include "diagnose/parties.h"
#include "diagnose/processes.h"
#include "tables/inspection.h"
#include "tables/task.h"

void alerting_free(Alerting *alerting)
{
    conditions_free(&alerting->conditions);
    ignores_free(&alerting->ignores);
    task_scope_free(&alerting->scope);
}

void alerting_want(const Alerting *alerting, Wants *wants)
{
    const TaskScope *scope = &alerting->scope;
    bool inspects = false;
    for (size_t index = 0; index < alerting->conditions.count; index++) {
        const Filter *filter = alerting->conditions.items[index].filter;
        filter_want(filter, wants);
        inspects |= is_inspection_table(filter->table);
    }
    filter_want(scope->filter, wants);
    for (size_t index = 0; index < scope->id_count; index++) {
        wants_watch(wants, scope->ids[index], 0);
        if (inspects) {
            wants_focus(wants, scope->ids[index], 0);
        }
    }
    // Whoever harms the scope has to be seen too.
    wants->only_watched = false;
}

bool alerting_tests_row(const Alerting *alerting, const Reading *row)
{
    const Reading *process = process_of_row(row);
    if (process == NULL) {
        return !task_scope_narrows(&alerting->scope) || !has_rows_of_processes(row->now->type);
    }
    return !is_usetop(process) &&
           (!task_scope_narrows(&alerting->scope) ||
            task_scope_holds(&alerting->scope, row_signed(process->now, TASK_PID)));
}

// Returns whether any of the scope is among the parties.
static bool list_members(const TaskScope *scope, Table *listed, const RowList *all)
{
    const size_t most = table_count(listed) + MAX_LEADERS;
    for (size_t index = 0; index < all->count && table_count(listed) < most; index++) {
        const Reading *process = all->items[index];
        const int32_t pid = (int32_t)row_signed(process->now, TASK_PID);
        if (task_scope_holds(scope, pid)) {
            parties_add(listed, pid, reading_text(process, &task_name), process);
        }
    }
    for (size_t index = 0; index < table_count(listed); index++) {
        if (task_scope_holds(scope, row_signed(listed->rows.items[index], CULPRIT_PID))) {
            return true;
        }
    }
    return false;
}

bool alerting_admits(const Alerting *alerting, Finding *finding)
{
    if (ignores_cover(&alerting->ignores, finding->kind, buffer_string(&finding->subject)) ||
        (finding->cgroup != NULL &&
         ignores_cover(&alerting->ignores, finding->kind, finding->cgroup))) {
        return false;
    }
    // A condition has been narrowed already, as far as it is about processes.
    return !task_scope_narrows(&alerting->scope) || finding->kind == KIND_CHECK_CONDITION ||
           list_members(&alerting->scope, finding->culprits, &finding->all_culprits) ||
           list_members(&alerting->scope, finding->victims, &finding->all_victims);
}
