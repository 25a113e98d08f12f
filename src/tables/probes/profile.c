#include "tables/probes/profile.h"

#include "tables/define.h"

DEFINE_TABLE(profile, PROFILE_COLUMNS, PROFILE_FIELDS, .help = "A CPU profile as a whole.",
             .source = "usetop profile", .shape = TABLE_OF_ONE, .expensive = true,
             .from_probe = true);

DEFINE_TABLE(sampled_thread, SAMPLED_THREAD_COLUMNS, SAMPLED_THREAD_FIELDS,
             .help = "The threads of a CPU profile, the busiest first.", .source = "usetop profile",
             .shape = TABLE_OF_FINISHED, .expensive = true, .from_probe = true);
