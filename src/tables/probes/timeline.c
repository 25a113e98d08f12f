#include "tables/probes/timeline.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *cause_name(const Reading *reading, const Field *field)
{
    static const char *const names[] = {
        [CPU_WAIT_FOR_TASKS] = "tasks",
        [CPU_WAIT_FOR_QUOTA] = "quota",
        [CPU_WAIT_ON_IDLE_CPU] = "idle",
        [CPU_WAIT_UNEXPLAINED] = "unknown",
    };
    return reading_choice(reading, field->of.columns[0], names, LENGTH_OF(names));
}

DEFINE_TABLE(timeline, TIMELINE_COLUMNS, TIMELINE_FIELDS,
             .help = "What a timeline of the scheduler holds.", .source = "usetop timeline",
             .shape = TABLE_OF_ONE, .expensive = true, .from_probe = true);

DEFINE_TABLE(cpu_wait, CPU_WAIT_COLUMNS, CPU_WAIT_FIELDS,
             .help = "The longest waits for a CPU, the longest first.", .source = "usetop timeline",
             .shape = TABLE_OF_FINISHED, .expensive = true, .from_probe = true);

DEFINE_TABLE(meanwhile, MEANWHILE_COLUMNS, MEANWHILE_FIELDS,
             .help = "What had a CPU while a thread waited for it.", .source = "usetop timeline",
             .shape = TABLE_OF_FINISHED, .expensive = true, .from_probe = true, .is_child = true);
