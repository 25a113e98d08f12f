#include "collectors/network/link_facts.h"

#include "collectors/reading/row_update.h"
#include "tables/net.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/param.h>

static const struct nla_policy link_policy[IFLA_MAX + 1] = {
    [IFLA_IFNAME] = {NLA_STRING},    [IFLA_MTU] = {NLA_U32},
    [IFLA_LINK] = {NLA_U32},         [IFLA_MASTER] = {NLA_U32},
    [IFLA_LINK_NETNSID] = {NLA_U32}, [IFLA_CARRIER_CHANGES] = {NLA_U32},
};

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
    nl_socket_free(facts->notifications);
    key_map_free(&facts->links, free_link);
}

static uint32_t index_in(const struct nlattr *attribute)
{
    return attribute != NULL ? nla_get_u32(attribute) : 0;
}

static Span kind_of(const struct ifinfomsg *header, struct nlattr *const attributes[])
{
    const struct nlattr *kind = netlink_nested(attributes[IFLA_LINKINFO], IFLA_INFO_KIND);
    if (kind != NULL) {
        return (Span){nla_data(kind), strnlen(nla_data(kind), (size_t)nla_len(kind))};
    }
    return span_of((header->ifi_flags & IFF_LOOPBACK) != 0 ? "loopback" : "device");
}

static LinkRank rank_of(const struct ifinfomsg *header, struct nlattr *const attributes[],
                        Span kind)
{
    if (attributes[IFLA_LINK_NETNSID] != NULL) {
        return RANK_DOORWAY;
    }
    const uint32_t lower = index_in(attributes[IFLA_LINK]);
    return lower != 0 && lower != (uint32_t)header->ifi_index ? RANK_NEVER : link_kind_rank(kind);
}

static void describe_other_end(Row *row, struct nlattr *const attributes[])
{
    if (attributes[IFLA_LINK_NETNSID] != NULL) {
        row_set(row, NET_PEER_INDEX, index_in(attributes[IFLA_LINK]));
        row_set(row, NET_PEER_NSID, nla_get_u32(attributes[IFLA_LINK_NETNSID]));
    } else {
        row_forget(row, NET_PEER_INDEX);
        row_forget(row, NET_PEER_NSID);
    }
}

static void describe(Link *link, const struct ifinfomsg *header, struct nlattr *const attributes[])
{
    const Span kind = kind_of(header, attributes);
    Row *row = row_edit(&link->row);
    row_set_string(row, NET_NAME, nla_get_string(attributes[IFLA_IFNAME]));
    row_set_text(row, NET_KIND, kind);
    row_set_signed(row, NET_INDEX, header->ifi_index);
    row_set(row, NET_MTU, nla_get_u32(attributes[IFLA_MTU]));
    row_set(row, NET_UP, (header->ifi_flags & IFF_RUNNING) != 0);
    if (attributes[IFLA_CARRIER_CHANGES] != NULL) {
        row_set(row, NET_CARRIER_CHANGES, nla_get_u32(attributes[IFLA_CARRIER_CHANGES]));
    }
    describe_other_end(row, attributes);
    link->rank = rank_of(header, attributes, kind);
    link->master_index = index_in(attributes[IFLA_MASTER]);
    link->is_switched_on = (header->ifi_flags & IFF_UP) != 0;
    // A veth or tun claims a speed too, but nothing holds it to that.
    link->has_real_speed = link_kind_rank(kind) == RANK_HARDWARE || span_equals(kind, "bond") ||
                           span_equals(kind, "team");
    link->speed_read_nanoseconds = 0;
}

// Bridges and wireless cards send partial messages of these same types.
static void visit_link(struct nlmsghdr *message, void *context)
{
    LinkFacts *facts = context;
    const struct ifinfomsg *header = nlmsg_data(message);
    struct nlattr *attributes[IFLA_MAX + 1];
    if (nlmsg_parse(message, sizeof *header, attributes, IFLA_MAX, link_policy) < 0 ||
        header->ifi_family != AF_UNSPEC) {
        return;
    }
    const Key key = {(uint32_t)header->ifi_index};
    if (message->nlmsg_type == RTM_DELLINK) {
        free_link(key_map_remove(&facts->links, key));
        facts->has_changed = true;
    } else if (message->nlmsg_type == RTM_NEWLINK && attributes[IFLA_MTU] != NULL &&
               attributes[IFLA_IFNAME] != NULL) {
        Link *link = key_map_get(&facts->links, key);
        if (link == NULL) {
            link = NEW(Link);
            link->row = link_row_new(facts->network, network_key(facts->network, key.major, 0));
            key_map_put(&facts->links, key, link);
        }
        describe(link, header, attributes);
        facts->has_changed = true;
    }
}

static bool list_links(LinkFacts *facts, Netlink *requests)
{
    const struct ifinfomsg header = {};
    struct nl_msg *request = netlink_request(RTM_GETLINK, NLM_F_DUMP, &header, sizeof header);
    nla_put_u32(request, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
    key_map_free(&facts->links, free_link);
    return netlink_ask(requests, request, visit_link, facts);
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
        row_update(&link->row, NET_OUTER, final_rank(facts, link) >= outer_rank);
    }
}

bool link_facts_list(LinkFacts *facts, Netlink *requests)
{
    const bool is_listed = list_links(facts, requests);
    mark_outer_links(facts);
    return is_listed;
}

bool link_facts_update(LinkFacts *facts, Netlink *requests)
{
    const bool is_first = facts->notifications == NULL;
    if (is_first &&
        (facts->notifications = netlink_subscribe(NETLINK_ROUTE, RTNLGRP_LINK)) == NULL) {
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
