// Network interfaces, from the best reader that works.
#include "collectors/network/links.h"

#include "tables/net.h"

#include <stdlib.h>

typedef struct Links {
    LinkWatch *watch;
} Links;

LinkRank link_kind_rank(Span kind)
{
    static const struct {
        const char *kind;
        LinkRank rank;
    } ranks[] = {
        {"device", RANK_HARDWARE}, {"ipoib", RANK_HARDWARE},    {"can", RANK_HARDWARE},
        {"wwan", RANK_HARDWARE},   {"loopback", RANK_NEVER},    {"bridge", RANK_NEVER},
        {"bond", RANK_NEVER},      {"team", RANK_NEVER},        {"vlan", RANK_NEVER},
        {"vrf", RANK_NEVER},       {"openvswitch", RANK_NEVER}, {"ifb", RANK_NEVER},
        {"dummy", RANK_NEVER},
    };
    for (size_t index = 0; index < LENGTH_OF(ranks); index++) {
        if (span_equals(kind, ranks[index].kind)) {
            return ranks[index].rank;
        }
    }
    return RANK_TUNNEL;
}

Row *link_row_new(NetworkId network, Key key)
{
    return row_new(network == OWN_NETWORK ? &net_table : &netns_link_table, key);
}

void link_rows_free(LinkRows *rows)
{
    for (size_t index = 0; index < rows->count; index++) {
        row_release(rows->items[index]);
    }
    free(rows->items);
    *rows = (LinkRows){};
}

static void *open_links(void)
{
    return NEW(Links);
}

static void close_links(void *state)
{
    Links *links = state;
    link_watch_close(links->watch);
    free(links);
}

static void collect(void *state, Collection *collection)
{
    Links *links = state;
    if (collection->is_live) {
        links->watch = links->watch != NULL ? links->watch : link_watch_open();
        if (links->watch != NULL && link_watch_read(links->watch, collection)) {
            return;
        }
        collection_partial(collection, "no speeds or qdiscs: rtnetlink: %m");
        link_watch_close(links->watch);
        links->watch = NULL;
    }
    links_read_proc(collection);
}

const Collector links_collector = {
    .name = "links",
    .tables = {&net_table},
    .owns_tables = true,
    .open = open_links,
    .collect = collect,
    .close = close_links,
};
