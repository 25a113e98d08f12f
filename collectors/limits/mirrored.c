// The limits whose figures other collectors read, so that the table has them all.
#include "collectors/limits/survey.h"
#include "tables/cgroup.h"
#include "tables/netns.h"
#include "tables/system_limits.h"
#include "tables/task.h"

#include <sys/param.h>

static void mirror_machine(Survey *survey)
{
    const Row *row = draft_peek(survey->collection->draft, &limits_table, (Key){});
    survey_add(survey, MOST_MACHINE_FILES, cell_or_no_limit(row, LIMITS_FILES),
               cell_or_no_limit(row, LIMITS_FILES_MAX));
    survey_add(
        survey, MOST_MACHINE_TASKS, cell_or_no_limit(row, LIMITS_TASKS),
        MIN(cell_or_no_limit(row, LIMITS_PID_MAX), cell_or_no_limit(row, LIMITS_THREADS_MAX)));
    survey_add(survey, MOST_TRACKED_CONNECTIONS, cell_or_no_limit(row, LIMITS_CONNTRACK),
               cell_or_no_limit(row, LIMITS_CONNTRACK_MAX));
    // Each namespace may track as many.
    const Table *networks = draft_settle(survey->collection->draft, &netns_table);
    for (size_t index = 0; index < table_count(networks); index++) {
        survey->netns = networks->rows.items[index];
        survey_add(survey, MOST_TRACKED_CONNECTIONS,
                   cell_or_no_limit(survey->netns, NETNS_CONNTRACK),
                   cell_or_no_limit(row, LIMITS_CONNTRACK_MAX));
    }
    survey->netns = NULL;
}

static void read_mirrored(void *, Survey *survey)
{
    mirror_machine(survey);
    const Table *cgroups = draft_settle(survey->collection->draft, &cgroup_table);
    for (size_t index = 0; index < table_count(cgroups); index++) {
        const Row *cgroup = cgroups->rows.items[index];
        survey_add_named(survey, MOST_CGROUP_TASKS, row_text(cgroup, CGROUP_PATH),
                         row_number(cgroup, CGROUP_PIDS),
                         cell_or_no_limit(cgroup, CGROUP_PIDS_MAX));
    }
    const Table *processes = draft_settle(survey->collection->draft, &process_table);
    for (size_t index = 0; index < table_count(processes); index++) {
        const Row *process = processes->rows.items[index];
        survey_add_process(survey, MOST_PROCESS_FILES, process,
                           row_number(process, TASK_OPEN_FILES),
                           cell_or_no_limit(process, TASK_OPEN_FILES_LIMIT));
    }
}

const LimitSource mirrored_limits = {read_mirrored, .microseconds_per_s = 4,
                                     .longest_rest_seconds = 10};
