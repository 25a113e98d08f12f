#include "tables/tcp_traffic.h"

#include "tables/define.h"

DEFINE_TABLE(tcp_traffic, TCP_TRAFFIC_COLUMNS, TCP_TRAFFIC_FIELDS,
             .help = "All TCP data, and the part that could not be tied to a process.",
             .source = "sock_diag", .shape = TABLE_OF_ONE, .expensive = true);
