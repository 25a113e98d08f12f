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

// A kernel thread is a process of its own. Most of them follow one another.
static const Reading *only_thread(const Reading *process, const Reading *earlier)
{
    const Readings *threads = sample_table(process->sample, &thread_table);
    const int32_t pid = (int32_t)process->now->key.major;
    const Key key = thread_key(pid, pid, process->now->key.minor);
    const bool is_next = earlier != NULL && earlier + 1 < threads->items + threads->count &&
                         key_equals(earlier[1].now->key, key);
    return is_next ? earlier + 1 : sample_find(process->sample, &thread_table, key);
}

size_t count_idle_kernel_threads(const Sample *sample, const TableType *table)
{
    const Readings *processes = sample_table(sample, &process_table);
    const Reading *task = NULL;
    size_t count = 0;
    for (size_t index = 0; index < processes->count; index++) {
        const Reading *process = reading_in_walk(processes, index);
        if (row_number(process->now, TASK_KERNEL) != 0) {
            task = table == &thread_table ? only_thread(process, task) : process;
            count += task != NULL && task->now == task->before && !task_is_notable(task);
        }
    }
    return count;
}
