#include "collectors/network/link_facts.h"

#include "base/clock.h"
#include "tables/net.h"

#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netlink/socket.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>

// A bond's speed follows its members' without a notification.
static const int64_t speed_nanoseconds = 10 * NANOSECONDS_PER_SECOND;

static void free_link(void *value)
{
    Link *link = value;
    if (link != NULL) {
        row_release(link->row);
        free(link);
    }
}

void link_facts_free(LinkFacts *facts)
{
    netlink_close(facts->notifications);
    key_map_free(&facts->links, free_link);
}

static Span kind_of(const struct ifinfomsg *header, Span attributes)
{
    const Span kind = netlink_find(netlink_find(attributes, IFLA_LINKINFO), IFLA_INFO_KIND);
    if (kind.length > 0) {
        return netlink_string(kind);
    }
    return span_of((header->ifi_flags & IFF_LOOPBACK) != 0 ? "loopback" : "device");
}

static LinkRank rank_of(const struct ifinfomsg *header, Span attributes, Span kind)
{
    if (netlink_find(attributes, IFLA_LINK_NETNSID).length > 0) {
        return RANK_DOORWAY;
    }
    const uint32_t lower = netlink_u32(netlink_find(attributes, IFLA_LINK));
    return lower != 0 && lower != (uint32_t)header->ifi_index ? RANK_NEVER : link_kind_rank(kind);
}

static void describe(Link *link, const struct ifinfomsg *header, Span attributes)
{
    const Span kind = kind_of(header, attributes);
    Row *row = row_edit(&link->row);
    row_set_text(row, NET_NAME, netlink_string(netlink_find(attributes, IFLA_IFNAME)));
    row_set_text(row, NET_KIND, kind);
    row_set_signed(row, NET_INDEX, header->ifi_index);
    row_set(row, NET_MTU, netlink_u32(netlink_find(attributes, IFLA_MTU)));
    row_set(row, NET_UP, (header->ifi_flags & IFF_RUNNING) != 0);
    link->rank = rank_of(header, attributes, kind);
    link->master_index = netlink_u32(netlink_find(attributes, IFLA_MASTER));
    link->is_switched_on = (header->ifi_flags & IFF_UP) != 0;
    // A veth or tun claims a speed too, but nothing holds it to that.
    link->has_real_speed = link_kind_rank(kind) == RANK_HARDWARE || span_equals(kind, "bond") ||
                           span_equals(kind, "team");
    link->speed_read_nanoseconds = 0;
}

// Bridges and wireless cards send partial messages of these same types.
static void visit_link(uint16_t type, Span payload, void *context)
{
    LinkFacts *facts = context;
    struct ifinfomsg header;
    if (!netlink_take_header(&payload, &header, sizeof header) || header.ifi_family != AF_UNSPEC) {
        return;
    }
    const Key key = {(uint32_t)header.ifi_index};
    if (type == RTM_DELLINK) {
        free_link(key_map_remove(&facts->links, key));
        facts->has_changed = true;
    } else if (type == RTM_NEWLINK && netlink_find(payload, IFLA_MTU).length > 0) {
        Link *link = key_map_get(&facts->links, key);
        if (link == NULL) {
            link = NEW(Link);
            link->row = row_new(&net_table, key);
            key_map_put(&facts->links, key, link);
        }
        describe(link, &header, payload);
        facts->has_changed = true;
    }
}

static bool list_links(LinkFacts *facts, Netlink *requests)
{
    const struct {
        struct ifinfomsg header;
        struct rtattr filter;
        uint32_t filter_bits;
    } request = {
        .filter = {RTA_LENGTH(sizeof(uint32_t)), IFLA_EXT_MASK},
        .filter_bits = RTEXT_FILTER_SKIP_STATS,
    };
    key_map_free(&facts->links, free_link);
    return netlink_ask(requests, RTM_GETLINK, NLM_F_DUMP, NETLINK_REQUEST(request), visit_link,
                       facts);
}

// On Hyper-V and Azure, a card's traffic is counted again by the synthetic card that owns it.
static LinkRank final_rank(const LinkFacts *facts, const Link *link)
{
    const Link *master = key_map_get(&facts->links, (Key){link->master_index});
    return master != NULL && master->rank == RANK_HARDWARE ? RANK_NEVER : link->rank;
}

static void mark_outer_links(LinkFacts *facts)
{
    LinkRank outer_rank = RANK_TUNNEL;
    size_t cursor = 0;
    for (const Link *link; (link = key_map_next(&facts->links, &cursor)) != NULL;) {
        if (link->is_switched_on) {
            outer_rank = MAX(outer_rank, link->rank);
        }
    }
    cursor = 0;
    for (Link *link; (link = key_map_next(&facts->links, &cursor)) != NULL;) {
        const bool is_outer = final_rank(facts, link) >= outer_rank;
        if (!row_knows(link->row, NET_OUTER) || row_number(link->row, NET_OUTER) != is_outer) {
            row_set(row_edit(&link->row), NET_OUTER, is_outer);
        }
    }
}

static bool subscribe(LinkFacts *facts)
{
    facts->notifications = netlink_open(NETLINK_ROUTE);
    return facts->notifications != NULL &&
           nl_socket_add_membership(netlink_socket(facts->notifications), RTNLGRP_LINK) == 0;
}

bool link_facts_update(LinkFacts *facts, Netlink *requests)
{
    const bool is_first = facts->notifications == NULL;
    if (is_first && !subscribe(facts)) {
        return false;
    }
    const bool is_current = !is_first && netlink_drain(facts->notifications, visit_link, facts);
    if (!is_current && !list_links(facts, requests)) {
        return false;
    }
    if (facts->has_changed) {
        mark_outer_links(facts);
        facts->has_changed = false;
    }
    return true;
}

// Through a socket, because /sys/class/net may describe another namespace. Unlike its successor,
// ETHTOOL_GSET needs no handshake, and it tells every speed.
void link_refresh_speed(Link *link, Netlink *requests, int64_t uptime_nanoseconds)
{
    if (!link->has_real_speed ||
        (link->speed_read_nanoseconds != 0 &&
         uptime_nanoseconds - link->speed_read_nanoseconds < speed_nanoseconds)) {
        return;
    }
    link->speed_read_nanoseconds = uptime_nanoseconds;
    Row *row = row_edit(&link->row);
    row_forget(row, NET_SPEED);
    row_forget(row, NET_HALF_DUPLEX);

    struct ethtool_cmd settings = {.cmd = ETHTOOL_GSET};
    struct ifreq request = {.ifr_data = (void *)&settings};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", row_text(row, NET_NAME));
    if (row_number(row, NET_UP) == 0 ||
        ioctl(nl_socket_get_fd(netlink_socket(requests)), SIOCETHTOOL, &request) != 0) {
        return;
    }
    const uint32_t megabits = (uint32_t)settings.speed_hi << 16 | settings.speed;
    if (megabits > 0 && megabits != UINT16_MAX && megabits <= INT32_MAX) {
        row_set(row, NET_SPEED, megabits);
        row_set(row, NET_HALF_DUPLEX, settings.duplex == DUPLEX_HALF);
    }
}
