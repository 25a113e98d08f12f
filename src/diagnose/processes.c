#include "diagnose/processes.h"

#include "tables/catalog.h"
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

// A main thread that has ended before the others also shows as Z.
bool awaits_reaping(const Row *process)
{
    return row_number(process, TASK_STATE) == 'Z' && row_number(process, TASK_THREADS) <= 1;
}

bool is_alive(const Reading *process)
{
    return process != NULL && !has_ended(process) && !awaits_reaping(process->now);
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

bool has_rows_of_processes(const TableType *table)
{
    return field_named(table, span_of("pid")) != NULL;
}

const Reading *process_of_row(const Reading *row)
{
    if (row == NULL || field_belongs_to(&task_pid, row->now->type)) {
        return process_of(row);
    }
    const TableType *table = row->now->type;
    const Field *pid = field_named(table, span_of("pid"));
    const Reading *process =
        pid != NULL ? process_with_pid(row->sample, reading_number(row, pid)) : NULL;
    // A row that can outlast its process has the start time too, since the pid may be another's
    // now.
    for (ColumnId column = 0; process != NULL && column < table->column_count; column++) {
        if (strcmp(table->columns[column].name, "start_time") == 0 && row_knows(row->now, column)) {
            return row_number(row->now, column) == process->now->key.minor ? process : NULL;
        }
    }
    return process;
}

bool is_usetop(const Reading *task)
{
    return task != NULL &&
           reading_number(task, &task_pid) ==
               reading_current(sample_only(task->sample, &system_table), SYSTEM_OWN_PID);
}

bool has_started_usetop(const Reading *process)
{
    const Reading *system = sample_only(process->sample, &system_table);
    const Reading *ancestor =
        process_with_pid(process->sample, reading_current(system, SYSTEM_OWN_PID));
    for (int depth = 0; depth < MAX_ANCESTORS && ancestor != NULL && ancestor != process; depth++) {
        ancestor = parent_of(ancestor);
    }
    return ancestor == process;
}

bool is_kernel_task(const Reading *task)
{
    return reading_number(task, &task_kernel) > 0;
}

double process_footprint(const Reading *process)
{
    return reading_number(process, &task_own_bytes) +
           known_or_zero(reading_number(process, &task_swap_bytes));
}

bool is_told_of(const Reading *process, const char *mount)
{
    // Every absolute path would do for the root.
    const char *command = reading_text(process, &task_command);
    const size_t length = strlen(mount);
    for (const char *found = length > 1 && command != NULL ? strstr(command, mount) : NULL;
         found != NULL; found = strstr(found + 1, mount)) {
        if (found > command && strchr(" =\"'", found[-1]) != NULL &&
            strchr(" /\"'", found[length]) != NULL) {
            return true;
        }
    }
    return false;
}
