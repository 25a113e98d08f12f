#include "query/notable.h"

#include "tables/task.h"

// A row of ended processes that used less is not worth its line.
static constexpr double LEAST_EXITED_PCT = 1;

// A kernel thread that is blocked does nothing, but is not idle.
bool task_is_notable(const Reading *task)
{
    if (row_number(task->now, TASK_EXITED) != 0) {
        return reading_number(task, &task_cpu_pct) >= LEAST_EXITED_PCT ||
               reading_number(task, &task_io_bytes_per_s) > 0;
    }
    return !(reading_current(task, TASK_KERNEL) > 0) || reading_is_active(task) ||
           row_number(task->now, TASK_STATE) == 'D';
}

// A kernel thread is a process of its own.
size_t count_idle_kernel_threads(const Sample *sample, const TableType *table)
{
    const Readings *processes = sample_table(sample, &process_table);
    size_t count = 0;
    for (size_t index = 0; index < processes->count; index++) {
        const Reading *task = &processes->items[index];
        if (row_number(task->now, TASK_KERNEL) == 0) {
            continue;
        }
        if (table == &thread_table) {
            const int32_t pid = (int32_t)task->now->key.major;
            task = sample_find(sample, table, thread_key(pid, pid, task->now->key.minor));
        }
        count += task != NULL && task->now == task->before && !task_is_notable(task);
    }
    return count;
}
