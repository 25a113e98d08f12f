#include "tables/net.h"

#include "model/evaluate.h"
#include "tables/define.h"
#include "tables/netns.h"

// A sum of links has a speed only if they all have the same.
static double link_share(const Reading *reading, const Field *)
{
    const double received = reading_delta(reading, NET_RX);
    const double sent = reading_delta(reading, NET_TX);
    const bool is_half_duplex = reading_current(reading, NET_HALF_DUPLEX) > 0;
    const double links = reading->members > 1 ? reading->members : 1;
    return divide(is_half_duplex ? received + sent : fmax(received, sent),
                  reading_current(reading, NET_SPEED) * links * reading->seconds);
}

static bool is_outer(const Row *row)
{
    return row_signed(row, NET_OUTER) != 0;
}

// /proc/net/dev does not tell the two apart.
static double discard_rate(const Reading *reading, const Field *)
{
    const double missed = known_or_zero(reading_delta(reading, NET_RX_MISSED));
    return divide(at_least_zero(reading_delta(reading, NET_RX_DROPS) - missed), reading->seconds);
}

DEFINE_TABLE(net, NET_COLUMNS, NET_FIELDS, .help = "Each network interface.", .source = "rtnetlink",
             .totalled = true, .falls_when_remade = true, .counts_in_total = is_outer);

DEFINE_TABLE(netns_link, NET_COLUMNS, NETNS_LINK_FIELDS,
             .help = "Each interface of the containers and other network namespaces.",
             .source = "rtnetlink", .falls_when_remade = true, .extends = &net_table);
