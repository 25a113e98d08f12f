#include "tables/probes/hotspot.h"

#include "model/evaluate.h"
#include "tables/define.h"

static const char *activity_name(const Reading *reading, const Field *)
{
    static const char *const names[ACTIVITY_COUNT] = {
        [ACTIVITY_PROGRAM] = "program",       [ACTIVITY_SYSTEM_CALL] = "system call",
        [ACTIVITY_FAULT] = "fault",           [ACTIVITY_RECLAIM] = "reclaim",
        [ACTIVITY_COMPACTION] = "compaction", [ACTIVITY_LOCK] = "lock",
        [ACTIVITY_INTERRUPT] = "interrupt",   [ACTIVITY_OTHER_KERNEL] = "kernel",
    };
    return reading_choice(reading, HOTSPOT_ACTIVITY, names, LENGTH_OF(names));
}

DEFINE_TABLE(hotspot, HOTSPOT_COLUMNS, HOTSPOT_FIELDS,
             .help = "What the busiest processes do on the CPUs, from a brief sample.",
             .source = "a finding about the CPUs", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);
