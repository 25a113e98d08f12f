#include "tables/numa.h"

#include "tables/define.h"

DEFINE_TABLE(numa, NUMA_COLUMNS, NUMA_FIELDS,
             .help = "CPU and memory of each NUMA node, where there are several.",
             .source = "/sys/devices/system/node");
