#include "tables/tcp.h"

#include "tables/define.h"

DEFINE_TABLE(tcp, TCP_COLUMNS, TCP_FIELDS, .help = "TCP, UDP and sockets, over IPv4 and IPv6.",
             .source = "/proc/net/snmp", .shape = TABLE_OF_ONE);
