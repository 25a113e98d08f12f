#include "tables/probes/timer.h"

#include "tables/define.h"

DEFINE_TABLE(timer, TIMER_COLUMNS, TIMER_FIELDS,
             .help = "Timers and delayed work by function and owner, the longest period first.",
             .source = "usetop timers", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);
