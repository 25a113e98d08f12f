#include "tables/softnet.h"

#include "tables/define.h"

DEFINE_TABLE(softnet, SOFTNET_COLUMNS, SOFTNET_FIELDS, .help = "Packet processing on each CPU.",
             .source = "/proc/net/softnet_stat", .totalled = true);
