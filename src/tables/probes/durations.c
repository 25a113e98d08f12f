#include "tables/probes/durations.h"

#include "tables/define.h"

DEFINE_TABLE(bucket, BUCKET_COLUMNS, BUCKET_FIELDS, .help = "A bar of a histogram of durations.",
             .source = "usetop latency", .shape = TABLE_OF_FINISHED, .expensive = true,
             .from_probe = true, .is_child = true);
