// Interfaces through rtnetlink: their counters, and their root qdiscs, whose drops the counters
// leave out. A root qdisc already sums those below it.
#include "collectors/network/doorways.h"
#include "collectors/network/link_speeds.h"
#include "collectors/reading/kernel_files.h"
#include "collectors/reading/row_update.h"
#include "tables/net.h"
#include "tables/netns.h"

#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>

struct LinkWatch {
    Netlink *requests;
    LinkFacts facts;
    LinkSpeeds speeds;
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
        nl_socket_free(watch->requests);
        link_speeds_free(&watch->speeds);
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
static void visit_counters(struct nlmsghdr *message, void *context)
{
    LinkWatch *watch = context;
    const struct if_stats_msg *header = nlmsg_data(message);
    if (message->nlmsg_type != RTM_NEWSTATS || !nlmsg_valid_hdr(message, sizeof *header)) {
        return;
    }
    Link *link = key_map_get(&watch->facts.links, (Key){header->ifindex});
    const struct nlattr *value = nlmsg_find_attr(message, sizeof *header, IFLA_STATS_LINK_64);
    struct rtnl_link_stats64 stats = {};
    if (link != NULL && nla_memcpy(&stats, value, sizeof stats) > 0) {
        store_counters(link, &stats);
        ARRAY_PUSH(&watch->listed, link);
    }
}

static void visit_qdisc(struct nlmsghdr *message, void *context)
{
    static const struct nla_policy policy[TCA_STATS2 + 1] = {[TCA_KIND] = {NLA_STRING}};
    LinkWatch *watch = context;
    const struct tcmsg *header = nlmsg_data(message);
    struct nlattr *attributes[TCA_STATS2 + 1];
    if (message->nlmsg_type != RTM_NEWQDISC ||
        nlmsg_parse(message, sizeof *header, attributes, TCA_STATS2, policy) < 0 ||
        header->tcm_parent != TC_H_ROOT || attributes[TCA_KIND] == NULL) {
        return;
    }
    Link *link = key_map_get(&watch->facts.links, (Key){(uint32_t)header->tcm_ifindex});
    const struct nlattr *value = netlink_nested(attributes[TCA_STATS2], TCA_STATS_QUEUE);
    struct gnet_stats_queue queue = {};
    if (link == NULL || nla_memcpy(&queue, value, sizeof queue) == 0) {
        return;
    }
    const uint64_t numbers[] = {queue.drops, queue.overlimits, queue.backlog};
    row_update_many(&link->row, NET_QDISC_DROPS, numbers, LENGTH_OF(numbers));
    row_update_string(&link->row, NET_QDISC, nla_get_string(attributes[TCA_KIND]));
}

static bool dump(LinkWatch *watch, int type, const void *header, size_t header_bytes,
                 NetlinkVisitor visit)
{
    return netlink_ask(watch->requests, netlink_request(type, NLM_F_DUMP, header, header_bytes),
                       visit, watch);
}

static bool dump_counters(LinkWatch *watch, Collection *collection)
{
    const struct if_stats_msg counters = {.filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64)};
    watch->listed.count = 0;
    if (!dump(watch, RTM_GETSTATS, &counters, sizeof counters, visit_counters)) {
        return false;
    }
    const struct tcmsg qdiscs = {};
    if (!dump(watch, RTM_GETQDISC, &qdiscs, sizeof qdiscs, visit_qdisc)) {
        collection_partial(collection, "no qdiscs: %m");
    }
    return true;
}

// What /proc lacks would stand still, and pass for 0.
static void store_proc_counters(Link *link, const uint64_t counters[LINK_COUNTERS])
{
    Row *row = row_edit(&link->row);
    row_set_many(row, NET_RX, counters, LINK_COUNTERS);
    row_forget(row, NET_RX_MISSED);
    row_forget(row, NET_QDISC_DROPS);
    row_forget(row, NET_QDISC_OVERLIMITS);
    row_forget(row, NET_QDISC_BACKLOG);
}

// /proc/net/dev takes no RTNL lock. It serves the links that are known while a driver holds that.
static void read_without_lock(LinkWatch *watch, Collection *collection)
{
    KeyMap by_name = {};
    size_t cursor = 0;
    for (Link *link; (link = key_map_next(&watch->facts.links, &cursor)) != NULL;) {
        key_map_put(&by_name, (Key){span_hash(span_of(row_text(link->row, NET_NAME)))}, link);
    }
    watch->listed.count = 0;
    Span text;
    const bool is_read = collection_read(collection, "proc/net/dev", &text);
    for (Span line, name; is_read && span_take_line(&text, &line);) {
        uint64_t counters[LINK_COUNTERS];
        const bool is_whole = link_parse_line(line, &name, counters) == LINK_COUNTERS;
        Link *link = is_whole ? key_map_get(&by_name, (Key){span_hash(name)}) : NULL;
        if (link != NULL) {
            store_proc_counters(link, counters);
            ARRAY_PUSH(&watch->listed, link);
        }
    }
    key_map_free(&by_name, NULL);
    collection_partial(collection, "no qdiscs while a driver is slow to tell its link's speed");
}

bool link_watch_read(LinkWatch *watch, Collection *collection)
{
    link_speeds_take(&watch->speeds, &watch->facts);
    if (watch->speeds.is_asking) {
        read_without_lock(watch, collection);
    } else if (link_facts_update(&watch->facts, watch->requests) &&
               dump_counters(watch, collection)) {
        link_speeds_ask(&watch->speeds, &watch->facts, collection->moment->uptime_nanoseconds);
    } else {
        return false;
    }
    collection->notes->is_link_lock_held = watch->speeds.is_asking;
    KeyMap far_sides = networks_by_nsid(snapshot_table(collection->previous, &netns_table));
    draft_begin(collection->draft, &net_table);
    for (size_t index = 0; index < watch->listed.count; index++) {
        Link *link = watch->listed.items[index];
        doorway_label(&link->row, &far_sides);
        draft_put(collection->draft, link->row);
    }
    key_map_free(&far_sides, NULL);
    return true;
}

LinkRows links_list(Collection *collection, NetworkId network)
{
    LinkRows rows = {};
    LinkWatch *watch = link_watch_open();
    if (watch == NULL) {
        return rows;
    }
    watch->facts.network = network;
    if (link_facts_list(&watch->facts, watch->requests) && dump_counters(watch, collection)) {
        for (size_t index = 0; index < watch->listed.count; index++) {
            ARRAY_PUSH(&rows, (Row *)row_retain(watch->listed.items[index]->row));
        }
    }
    link_watch_close(watch);
    return rows;
}
