#include "tables/probes/latency.h"

#include "tables/define.h"

DEFINE_TABLE(latency_total, OVERALL_COLUMNS, OVERALL_FIELDS,
             .help = "All the timed events together.", .source = "usetop latency",
             .shape = TABLE_OF_ONE, .expensive = true, .from_probe = true);

DEFINE_TABLE(latency, LATENCY_COLUMNS, LATENCY_FIELDS,
             .help = "The timed events of each thread or disk, the highest sum first.",
             .source = "usetop latency", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(slow_event, SLOW_EVENT_COLUMNS, SLOW_EVENT_FIELDS,
             .help = "The slowest of the timed events.", .source = "usetop latency --slowest",
             .shape = TABLE_OF_FINISHED, .expensive = true, .from_probe = true);
