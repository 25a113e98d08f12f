#include "diagnose/scheduling/contention.h"

#include "diagnose/cgroups.h"
#include "diagnose/processes.h"
#include "tables/system.h"

#include <stdlib.h>

static void add_if_within(Contention *contention, const Reading *task, const Reading *cgroup)
{
    if (cgroup == NULL || (process_of(task) != NULL && process_is_in(process_of(task), cgroup))) {
        ARRAY_PUSH(&contention->threads, task);
    }
}

Contention contention_of(const Inquiry *inquiry, const Reading *cgroup)
{
    Contention contention = {inquiry};
    contention.has_deferring_cgroups =
        cgroup == NULL && any_cgroup_defers(inquiry->latest, inquiry->limit);
    const Readings *tasks = sample_table(inquiry->latest, finest_tasks(inquiry->latest));
    for (size_t index = 0; index < tasks->moved_count; index++) {
        add_if_within(&contention, moved_reading(tasks, index), cgroup);
    }
    const Watched *runnable = &inquiry->watchlist->runnable;
    for (size_t index = 0; index < runnable->readings.count; index++) {
        const Reading *task = runnable->readings.items[index];
        if (task->now == task->before) {
            add_if_within(&contention, task, cgroup);
        }
    }
    return contention;
}

void contention_free(Contention *contention)
{
    free(contention->threads.items);
    key_map_free(&contention->starved, NULL);
}

double waiting_pct(const Reading *task)
{
    const bool is_passed_over = row_number(task->now, TASK_STATE) == 'R' && task->before != NULL &&
                                row_number(task->before, TASK_STATE) == 'R' &&
                                reading_delta(task, TASK_RUN_TIME) == 0;
    return is_passed_over ? 100 : reading_number(task, &task_run_wait_pct);
}

static double waiting_share(const Reading *task, const Field *)
{
    return waiting_pct(task) / 100;
}

Series recent_waiting(const Inquiry *inquiry, const Reading *task)
{
    Field waiting = task_run_wait_pct;
    waiting.formula = waiting_share;
    return recent_series(inquiry, task, &waiting);
}

bool is_background(const Contention *contention, const Reading *task)
{
    return deference_of(task, contention->inquiry->limit, contention->has_deferring_cgroups) !=
           DEFERENCE_NONE;
}

bool is_held_by_quota(const Contention *contention, const Reading *task)
{
    const Episodes *episodes = contention->inquiry->episodes;
    const Reading *cgroup =
        episodes_have(episodes, KIND_CPU_THROTTLED) ? cpu_cgroup_of(task) : NULL;
    while (cgroup != NULL && !episodes_have_about(episodes, KIND_CPU_THROTTLED, cgroup)) {
        cgroup = parent_cgroup(cgroup);
    }
    return cgroup != NULL;
}

bool has_claim(const Contention *contention, const Reading *task)
{
    return !is_background(contention, task) && !is_held_by_quota(contention, task);
}

bool is_starved(const Contention *contention, const Reading *task)
{
    const Reading *process = contention->starved.count > 0 ? process_of(task) : NULL;
    return process != NULL && key_map_get(&contention->starved, process->now->key) != NULL;
}

bool is_confined(const Reading *task)
{
    return reading_number(task, &task_allowed_cpus) < sample_number(task->sample, &system_cpus);
}
