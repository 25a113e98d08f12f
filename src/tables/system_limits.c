#include "tables/system_limits.h"

#include "model/evaluate.h"
#include "tables/define.h"

static double most_tasks(const Reading *reading, const Field *)
{
    return fmin(reading_current(reading, LIMITS_PID_MAX),
                reading_current(reading, LIMITS_THREADS_MAX));
}

static double task_share(const Reading *reading, const Field *field)
{
    return divide(reading_current(reading, LIMITS_TASKS), most_tasks(reading, field));
}

DEFINE_TABLE(limits, LIMITS_COLUMNS, LIMITS_FIELDS,
             .help = "Open files, pids and tracked connections against the machine's limits.",
             .source = "/proc/sys", .shape = TABLE_OF_ONE);
