// Interfaces through rtnetlink: their counters, and their root qdiscs, whose drops the counters
// leave out. A root qdisc already sums those below it.
#include "collectors/network/link_facts.h"
#include "tables/net.h"

#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>

struct LinkWatch {
    Netlink *requests;
    LinkFacts facts;
    ARRAY_OF(Link *) listed; // in this read
};

LinkWatch *link_watch_open(void)
{
    Netlink *requests = netlink_open(NETLINK_ROUTE);
    if (requests == NULL) {
        return NULL;
    }
    LinkWatch *watch = NEW(LinkWatch);
    watch->requests = requests;
    return watch;
}

void link_watch_close(LinkWatch *watch)
{
    if (watch != NULL) {
        netlink_close(watch->requests);
        link_facts_free(&watch->facts);
        free(watch->listed.items);
        free(watch);
    }
}

static void store_counters(Link *link, const struct rtnl_link_stats64 *stats)
{
    const uint64_t counters[LINK_COUNTERS + 1] = {
        stats->rx_bytes,
        stats->rx_packets,
        stats->rx_errors,
        stats->rx_dropped + stats->rx_missed_errors,
        stats->rx_fifo_errors,
        stats->rx_length_errors + stats->rx_over_errors + stats->rx_crc_errors +
            stats->rx_frame_errors,
        stats->rx_compressed,
        stats->multicast,
        stats->tx_bytes,
        stats->tx_packets,
        stats->tx_errors,
        stats->tx_dropped,
        stats->tx_fifo_errors,
        stats->collisions,
        stats->tx_carrier_errors + stats->tx_aborted_errors + stats->tx_window_errors +
            stats->tx_heartbeat_errors,
        stats->tx_compressed,
        stats->rx_missed_errors,
    };
    row_update_many(&link->row, NET_RX, counters, LENGTH_OF(counters));
}

// A link that is newer than the facts waits for the next read.
static void visit_counters(uint16_t type, Span payload, void *context)
{
    LinkWatch *watch = context;
    struct if_stats_msg header;
    if (type != RTM_NEWSTATS || !netlink_take_header(&payload, &header, sizeof header)) {
        return;
    }
    Link *link = key_map_get(&watch->facts.links, (Key){header.ifindex});
    const Span value = netlink_find(payload, IFLA_STATS_LINK_64);
    if (link != NULL && value.length > 0) {
        struct rtnl_link_stats64 stats;
        netlink_copy(value, &stats, sizeof stats);
        store_counters(link, &stats);
        ARRAY_PUSH(&watch->listed, link);
    }
}

static void visit_qdisc(uint16_t type, Span payload, void *context)
{
    LinkWatch *watch = context;
    struct tcmsg header;
    if (type != RTM_NEWQDISC || !netlink_take_header(&payload, &header, sizeof header) ||
        header.tcm_parent != TC_H_ROOT) {
        return;
    }
    Link *link = key_map_get(&watch->facts.links, (Key){(uint32_t)header.tcm_ifindex});
    const Span value = netlink_find(netlink_find(payload, TCA_STATS2), TCA_STATS_QUEUE);
    if (link == NULL || value.length == 0) {
        return;
    }
    struct gnet_stats_queue queue;
    netlink_copy(value, &queue, sizeof queue);
    const uint64_t numbers[] = {queue.drops, queue.overlimits, queue.backlog};
    row_update_many(&link->row, NET_QDISC_DROPS, numbers, LENGTH_OF(numbers));
    const Span kind = netlink_string(netlink_find(payload, TCA_KIND));
    if (!row_knows(link->row, NET_QDISC) || !span_equals(kind, row_text(link->row, NET_QDISC))) {
        row_set_text(row_edit(&link->row), NET_QDISC, kind);
    }
}

bool link_watch_read(LinkWatch *watch, Collection *collection)
{
    const struct if_stats_msg counters = {.filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64)};
    watch->listed.count = 0;
    if (!link_facts_update(&watch->facts, watch->requests) ||
        !netlink_ask(watch->requests, RTM_GETSTATS, NLM_F_DUMP, NETLINK_REQUEST(counters),
                     visit_counters, watch)) {
        return false;
    }
    const struct tcmsg qdiscs = {};
    if (!netlink_ask(watch->requests, RTM_GETQDISC, NLM_F_DUMP, NETLINK_REQUEST(qdiscs),
                     visit_qdisc, watch)) {
        collection_partial(collection, "no qdiscs: %m");
    }
    draft_begin(collection->draft, &net_table);
    for (size_t index = 0; index < watch->listed.count; index++) {
        Link *link = watch->listed.items[index];
        link_refresh_speed(link, watch->requests, collection->moment->uptime_nanoseconds);
        draft_put(collection->draft, link->row);
    }
    return true;
}
