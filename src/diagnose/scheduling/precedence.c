#include "diagnose/scheduling/precedence.h"

#include "diagnose/cgroups.h"
#include "tables/cgroup.h"
#include "tables/cgroup_path.h"
#include "tables/task.h"

#include <linux/sched.h>

// Each step of nice changes a task's weight by this factor.
static const double NICE_STEP = 1.25;
static const double USUAL_WEIGHT = 100;
static const double USUAL_SHARES = 1024;

const char *real_time_policy(const Reading *task)
{
    switch (row_number(task->now, TASK_POLICY)) {
    case SCHED_FIFO:
        return "SCHED_FIFO";
    case SCHED_RR:
        return "SCHED_RR";
    case SCHED_DEADLINE:
        return "SCHED_DEADLINE";
    default:
        return NULL;
    }
}

static const char *cgroup_lines_of(const Reading *task)
{
    const char *lines = reading_column_text(task, TASK_CGROUP_LINES);
    return lines != NULL ? lines : "";
}

static Span cpu_path_of(const Reading *task)
{
    return cgroup_path_for(span_of(cgroup_lines_of(task)), "cpu");
}

const Reading *cpu_cgroup_of(const Reading *task)
{
    return cgroup_find(task->sample, cpu_path_of(task));
}

// Weights are in that of a task at nice 0. Unknown for a cgroup without the CPU controller.
static double cgroup_weight(const Reading *cgroup)
{
    return fmin(reading_current(cgroup, CGROUP_CPU_WEIGHT) / USUAL_WEIGHT,
                reading_current(cgroup, CGROUP_CPU_SHARES) / USUAL_SHARES);
}

static double nice_weight(double nice)
{
    return pow(NICE_STEP, -nice);
}

// The weight of the outermost cgroup that holds `own` and not `other`, which is what competes with
// `other`. Unknown where there is none.
static double weight_apart_from(const Sample *sample, Span own, Span other)
{
    double weight = NAN;
    for (Span path = own; path.length > 0 && !cgroup_path_is_under(other, path);
         path = cgroup_parent_path(path)) {
        weight = cgroup_weight(cgroup_find(sample, path));
    }
    return weight;
}

// Under SCHED_FIFO, a task does not make way for its equals either.
static bool preempts(const Reading *taker, const Reading *other)
{
    const double lead =
        reading_number(other, &task_priority) - reading_number(taker, &task_priority);
    return real_time_policy(other) == NULL || lead > 0 ||
           (lead == 0 && row_number(taker->now, TASK_POLICY) == SCHED_FIFO);
}

Precedence precedence_over(const Reading *taker, const Reading *other, const Thresholds *limit)
{
    if (real_time_policy(taker) != NULL) {
        return preempts(taker, other) ? PRECEDENCE_REAL_TIME : PRECEDENCE_NONE;
    }
    if (real_time_policy(other) != NULL) {
        return PRECEDENCE_NONE;
    }
    const Reading *tasks[] = {taker, other};
    double weights[] = {NAN, NAN};
    if (strcmp(cgroup_lines_of(taker), cgroup_lines_of(other)) != 0) {
        const Span paths[] = {cpu_path_of(taker), cpu_path_of(other)};
        weights[0] = weight_apart_from(taker->sample, paths[0], paths[1]);
        weights[1] = weight_apart_from(other->sample, paths[1], paths[0]);
    }
    const bool are_apart = !isnan(weights[0]) || !isnan(weights[1]);
    for (size_t index = 0; index < LENGTH_OF(tasks); index++) {
        if (isnan(weights[index])) {
            weights[index] = nice_weight(reading_number(tasks[index], &task_nice));
        }
    }
    // Half a step spares the comparison any rounding.
    if (!(weights[1] / weights[0] < nice_weight(limit->background_nice - 0.5))) {
        return PRECEDENCE_NONE;
    }
    return are_apart ? PRECEDENCE_WEIGHT : PRECEDENCE_NICE;
}

static Deference cgroup_deference(const Reading *cgroup, const Thresholds *limit)
{
    return row_number(cgroup->now, CGROUP_CPU_IDLE) != 0                  ? DEFERENCE_FULL
           : cgroup_weight(cgroup) <= nice_weight(limit->background_nice) ? DEFERENCE_WEIGHT
                                                                          : DEFERENCE_NONE;
}

// A Kubernetes pod's weight only mirrors the CPU that it requests.
static Deference deference_by_cgroups(const Reading *task, const Thresholds *limit)
{
    Deference most = DEFERENCE_NONE;
    bool is_in_pod = false;
    for (const Reading *cgroup = cpu_cgroup_of(task); cgroup != NULL;
         cgroup = parent_cgroup(cgroup)) {
        const Deference own = cgroup_deference(cgroup, limit);
        most = own > most ? own : most;
        const char *path = reading_text(cgroup, &cgroup_path);
        is_in_pod |=
            row_knows(cgroup->now, CGROUP_POD_ID) && path != NULL && strstr(path, "libpod") == NULL;
    }
    return most == DEFERENCE_WEIGHT && is_in_pod ? DEFERENCE_NONE : most;
}

Deference deference_of(const Reading *task, const Thresholds *limit, bool looks_at_cgroups)
{
    if (real_time_policy(task) != NULL) {
        return DEFERENCE_NONE;
    }
    if (reading_number(task, &task_nice) >= limit->background_nice ||
        row_number(task->now, TASK_POLICY) == SCHED_IDLE) {
        return DEFERENCE_FULL;
    }
    return looks_at_cgroups ? deference_by_cgroups(task, limit) : DEFERENCE_NONE;
}

bool any_cgroup_defers(const Sample *sample, const Thresholds *limit)
{
    const Readings *cgroups = sample_table(sample, &cgroup_table);
    for (size_t index = 0; index < cgroups->count; index++) {
        if (cgroup_deference(&cgroups->items[index], limit) != DEFERENCE_NONE) {
            return true;
        }
    }
    return false;
}
