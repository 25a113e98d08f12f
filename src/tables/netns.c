#include "tables/netns.h"

#include "model/evaluate.h"
#include "tables/define.h"

double namespace_inode(const Reading *reading, const Field *field)
{
    const double number = reading_current(reading, field->of.columns[0]);
    return number < FIRST_STAND_IN_NAMESPACE ? number : NAN;
}

static const char *owner_word(const Reading *reading, const Field *)
{
    static const char *const words[] = {
        [NETWORK_OF_PROCESS] = "process", [NETWORK_OF_SERVICE] = "service",
        [NETWORK_WITH_NAME] = "netns",    [NETWORK_OF_CONTAINER] = "container",
        [NETWORK_OF_POD] = "pod",         [NETWORK_OF_HOST] = "host",
    };
    return reading_choice(reading, NETNS_OWNER, words, LENGTH_OF(words));
}

DEFINE_TABLE(netns, NETNS_COLUMNS, NETNS_FIELDS,
             .help = "TCP, UDP and sockets in each container or other network namespace.",
             .source = "/proc/net/snmp", .falls_when_remade = true, .extends = &tcp_table);

static_assert(LENGTH_OF(netns_columns) == NETNS_CONNTRACK + 1, "LAST_PROTOCOL_COLUMN is not last");
