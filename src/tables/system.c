#include "tables/system.h"

#include "tables/cpu.h"
#include "tables/define.h"

DEFINE_TABLE(system, SYSTEM_COLUMNS, SYSTEM_FIELDS, .help = "The machine as a whole.",
             .source = "/proc/stat", .shape = TABLE_OF_ONE);
