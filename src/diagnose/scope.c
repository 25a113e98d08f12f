#include "diagnose/scope.h"

#include "diagnose/processes.h"
#include "tables/task.h"

void task_scope_free(TaskScope *scope)
{
    key_map_free(&scope->members, NULL);
}

const Reading *process_with_any_id(const Sample *sample, int32_t id)
{
    const Reading *process = process_with_pid(sample, id);
    const Readings *threads = sample_table(sample, &thread_table);
    for (size_t index = 0; process == NULL && index < threads->count; index++) {
        if (row_signed(threads->items[index].now, TASK_TID) == id) {
            process = process_of(&threads->items[index]);
        }
    }
    return process;
}

// What was known of a process may be lost with its end, so that takes none out.
static void judge(TaskScope *scope, const Reading *process)
{
    if (process == NULL) {
        return;
    }
    const Key key = {process->now->key.major};
    if (filter_keeps(scope->filter, process) && !is_usetop(process)) {
        key_map_put(&scope->members, key, scope);
    } else if (!has_ended(process) && row_number(process->now, TASK_STATE) != 'Z') {
        key_map_remove(&scope->members, key);
    }
}

void task_scope_update(TaskScope *scope, const Sample *sample)
{
    for (size_t index = 0; index < scope->id_count; index++) {
        judge(scope, process_with_any_id(sample, scope->ids[index]));
    }
    const Readings *processes = sample_table(sample, &process_table);
    const bool is_by_filter = scope->id_count == 0 && scope->filter != NULL;
    for (size_t index = 0; is_by_filter && index < processes->count; index++) {
        judge(scope, &processes->items[index]);
    }
}

bool task_scope_holds(const TaskScope *scope, int64_t pid)
{
    return key_map_get(&scope->members, (Key){(uint64_t)pid}) != NULL;
}

bool task_scope_is_seen(const TaskScope *scope, const Sample *sample)
{
    const Readings *processes = sample_table(sample, &process_table);
    for (size_t index = 0; index < processes->count; index++) {
        if (task_scope_holds(scope, row_signed(processes->items[index].now, TASK_PID))) {
            return true;
        }
    }
    return false;
}
