#include "diagnose/processes.h"

#include "tables/system.h"
#include "tables/task.h"

enum { MAX_ANCESTORS = 32 };

const Reading *process_with_pid(const Sample *sample, double pid)
{
    return pid > 0 ? sample_find_major(sample, &process_table, (uint64_t)pid) : NULL;
}

int64_t parent_pid(const Reading *process)
{
    return row_signed(process->now, TASK_PARENT);
}

const Reading *parent_of(const Reading *process)
{
    return process_with_pid(process->sample, reading_number(process, &task_ppid));
}

// Without exit records, a task just drops out of the table.
bool has_ended(const Reading *task)
{
    return task != NULL && (task->is_gone || reading_number(task, &task_exited) > 0);
}

const Reading *lasting_ancestor(const Reading *process)
{
    const Reading *ancestor = parent_of(process);
    // Ids that were used again can make a circle.
    for (int depth = 0; has_ended(ancestor); depth++) {
        ancestor = depth < MAX_ANCESTORS ? parent_of(ancestor) : NULL;
    }
    return ancestor;
}

const Reading *process_of(const Reading *task)
{
    return task != NULL && task->now->type == &thread_table ? reading_owner(task) : task;
}

bool is_usetop(const Reading *task)
{
    return task != NULL &&
           reading_number(task, &task_pid) ==
               reading_current(sample_only(task->sample, &system_table), SYSTEM_OWN_PID);
}

bool is_kernel_task(const Reading *task)
{
    return reading_number(task, &task_kernel) > 0;
}
