#include "diagnose/culprits/jobs.h"

#include "diagnose/processes.h"
#include "tables/task.h"

// One that has run for longer answers for itself.
static const double LONGEST_JOB_SECONDS = 60;
// The same under a script, where only likeness and haste tell a series from separate commands.
static const double LONGEST_SCRIPTED_JOB_SECONDS = 5;
constexpr size_t LEAST_PREDECESSORS = 2;
// A wrapper starts its child at once.
static const double WRAPPING_SECONDS = 0.5;
// Briefer ones are charged to their parents for their number alone.
static const double LEAST_SCRIPTED_JOB_SECONDS = 0.1;
constexpr int MOST_ANCESTORS = 32;

static bool is_called_one_of(const Reading *process, const char *names)
{
    const char *name = reading_text(process, &task_name);
    return name != NULL && span_lists(span_of(names), ' ', name);
}

// Starting jobs is all that these do, so the first job need not wait for a second.
static bool is_build_tool(const Reading *process)
{
    return is_called_one_of(process, "make gmake bmake ninja ninja-build samu cargo scons");
}

static bool is_shell(const Reading *process)
{
    return is_called_one_of(process, "sh bash dash ash");
}

bool adopts_orphans(const Reading *process)
{
    return reading_number(process, &task_pid) == 1 && !is_shell(process) && !is_build_tool(process);
}

static double age_of(const Reading *process)
{
    return reading_number(process, &task_age_seconds);
}

const Reading *starter_of(const Reading *process)
{
    if (!(age_of(process) < LONGEST_JOB_SECONDS)) {
        return NULL;
    }
    const Reading *ancestor = parent_of(process);
    for (int depth = 0; ancestor != NULL && !is_build_tool(ancestor); depth++) {
        if (depth == MOST_ANCESTORS ||
            (!has_ended(ancestor) && !(age_of(ancestor) - age_of(process) < WRAPPING_SECONDS))) {
            return ancestor;
        }
        ancestor = parent_of(ancestor);
    }
    // A recursive build is one build.
    const Reading *outer = ancestor;
    for (int depth = 0; depth < MOST_ANCESTORS && (is_build_tool(outer) || is_shell(outer));
         depth++) {
        ancestor = is_build_tool(outer) ? outer : ancestor;
        outer = parent_of(outer);
    }
    return ancestor;
}

// The latest of that name and starter to begin before it, if that has ended.
static const Reading *predecessor_of(const Reading *job, const Reading *starter)
{
    const Readings *processes = sample_table(job->sample, &process_table);
    const Reading *latest = NULL;
    for (size_t index = 0; index < processes->moved_count; index++) {
        const Reading *other = moved_reading(processes, index);
        if (has_ended(other) && row_cell_equals(other->now, job->now, TASK_NAME) &&
            age_of(other) > age_of(job) + WRAPPING_SECONDS && !(age_of(other) > age_of(latest)) &&
            starter_of(other) == starter) {
            latest = other;
        }
    }
    return latest;
}

// Without an exit record, what a process did after it was last seen is unknown.
static bool follows_at_once(const Reading *job, const Reading *predecessor, double interval_seconds)
{
    const double gap_seconds = age_of(predecessor) - age_of(job);
    const double seen_seconds = reading_current(predecessor, TASK_RUN_TIME) +
                                known_or_zero(reading_current(predecessor, TASK_RUN_WAIT));
    const bool is_whole = reading_number(predecessor, &task_exited) > 0;
    return gap_seconds < LONGEST_SCRIPTED_JOB_SECONDS &&
           gap_seconds - seen_seconds < WRAPPING_SECONDS + (is_whole ? 0 : interval_seconds);
}

static bool continues_series(const Inquiry *inquiry, const Reading *process)
{
    const Sample *past =
        last_period(inquiry, (LEAST_PREDECESSORS + 1) * LONGEST_SCRIPTED_JOB_SECONDS);
    const Reading *job = sample_find(past, &process_table, process->now->key);
    const Reading *starter = job != NULL ? starter_of(job) : NULL;
    for (size_t count = 0; starter != NULL && count < LEAST_PREDECESSORS; count++) {
        const Reading *predecessor = predecessor_of(job, starter);
        if (predecessor == NULL ||
            !follows_at_once(job, predecessor, sample_seconds(inquiry->latest))) {
            return false;
        }
        job = predecessor;
    }
    return starter != NULL;
}

const Reading *runner_of(const Inquiry *inquiry, const Reading *process)
{
    const Reading *starter = starter_of(process);
    if (starter == NULL || adopts_orphans(starter) || has_ended(starter)) {
        return NULL;
    }
    const double longest_seconds =
        LONGEST_SCRIPTED_JOB_SECONDS + (has_ended(process) ? inquiry->limit->recent_seconds : 0);
    const bool may_be_scripted =
        age_of(process) < longest_seconds &&
        reading_current(process, TASK_RUN_TIME) >= LEAST_SCRIPTED_JOB_SECONDS;
    const bool runs_series =
        is_build_tool(starter) || (may_be_scripted && continues_series(inquiry, process));
    return runs_series && !has_started_usetop(starter) ? starter : NULL;
}
