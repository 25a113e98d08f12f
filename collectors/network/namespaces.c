// The counters and links of the other network namespaces. Most of them idle, so one is read only
// when a packet has passed in it, and is looked at for that only when something has stirred it.
#include "collectors/network/doorways.h"
#include "collectors/network/naming.h"
#include "collectors/network/protocols.h"
#include "tables/net.h"
#include "tables/netns.h"
#include "tables/system_limits.h"

#include <errno.h>
#include <stdlib.h>

// Sockets open, and queues drop, with no packet passing a link. So a few are read without cause.
enum { MOST_READ_WITHOUT_CAUSE = 2 };
static const int64_t stirred_rest_nanoseconds = 3 * NANOSECONDS_PER_SECOND;
static const int64_t idle_rest_nanoseconds = 300 * NANOSECONDS_PER_SECOND;

typedef struct Namespaces {
    NetworkCensus census;
    uint64_t doorways_hash; // of their nsids, and of the namespaces that they could lead to
    size_t next_without_cause;
} Namespaces;

static const Table *own_links(const Collection *collection)
{
    return draft_settle(collection->draft, &net_table);
}

static bool leads_to(const Row *link, const OtherNetwork *network)
{
    return row_knows(link, NET_PEER_NSID) && row_knows(network->row, NETNS_NSID) &&
           row_number(link, NET_PEER_NSID) == row_number(network->row, NETNS_NSID);
}

// Takes over `row`, and says whether it differs.
static bool keep_row(Row **kept, Row *row)
{
    const bool differs = *kept == NULL || !row_equals(*kept, row);
    row_release(differs ? *kept : row);
    *kept = differs ? row : *kept;
    return differs;
}

static void label_link(Row *link, const Row *netns)
{
    row_set(link, NET_NAMESPACE, row_number(netns, NETNS_NUMBER));
    row_set_string(link, NET_NETNS, row_text(netns, NETNS_NAME));
}

static void name_anew(OtherNetwork *network, const Collection *collection)
{
    Row *row = network->row != NULL
                   ? row_copy(network->row)
                   : row_new(&netns_table, network_key(network->id, network->id, 0));
    network_describe(row, network, collection);
    network->needs_naming = false;
    if (keep_row(&network->row, row)) {
        for (size_t index = 0; index < network->links.count; index++) {
            label_link(row_edit(&network->links.items[index]), network->row);
        }
    }
}

// Where the namespace of a process is hidden, only its nsid shows that a file names it.
static void adopt_file(const NetworkCensus *census, OtherNetwork *hidden,
                       const Collection *collection)
{
    for (size_t index = 0; index < census->networks.count; index++) {
        OtherNetwork *named = census->networks.items[index];
        if (named->resident_count == 0 && named->file != NULL &&
            row_cell_equals(named->row, hidden->row, NETNS_NSID)) {
            hidden->inode = named->inode;
            hidden->file = named->file;
            named->file = NULL;
            name_anew(hidden, collection);
            return;
        }
    }
}

static void learn_nsids(Namespaces *state, const Collection *collection)
{
    const Table *links = own_links(collection);
    uint64_t hash = 0;
    for (size_t index = 0; index < table_count(links); index++) {
        const Row *link = links->rows.items[index];
        if (row_knows(link, NET_PEER_NSID)) {
            hash += key_hash((Key){row_number(link, NET_PEER_NSID) + 1, state->census.last_id});
        }
    }
    Netlink *requests = hash != state->doorways_hash ? netlink_open(NETLINK_ROUTE) : NULL;
    for (size_t index = 0; requests != NULL && index < state->census.networks.count; index++) {
        OtherNetwork *network = state->census.networks.items[index];
        const int32_t nsid = row_knows(network->row, NETNS_NSID)
                                 ? -1
                                 : doorway_ask_nsid(requests, collection->files, network->row);
        if (nsid >= 0) {
            row_set_signed(row_edit(&network->row), NETNS_NSID, nsid);
            network->was_stirred = true;
        }
    }
    for (size_t index = 0; requests != NULL && index < state->census.networks.count; index++) {
        OtherNetwork *network = state->census.networks.items[index];
        if (network->inode == 0 && row_knows(network->row, NETNS_NSID)) {
            adopt_file(&state->census, network, collection);
        }
    }
    census_drop_deserted(&state->census);
    nl_socket_free(requests);
    state->doorways_hash = hash;
}

static void stir_through_doorways(const NetworkCensus *census, const Collection *collection)
{
    const Table *links = own_links(collection);
    for (size_t index = 0; index < table_count(links); index++) {
        const Row *link = links->rows.items[index];
        const bool has_moved = row_knows(link, NET_PEER_NSID) &&
                               link != collection_previous_row(collection, &net_table, link->key);
        for (size_t place = 0; has_moved && place < census->networks.count; place++) {
            census->networks.items[place]->is_stirred |=
                leads_to(link, census->networks.items[place]);
        }
    }
}

static bool has_unseen_links(const OtherNetwork *network, const Collection *collection)
{
    ptrdiff_t unseen = 0;
    for (size_t index = 0; index < network->links.count; index++) {
        const Row *link = network->links.items[index];
        unseen += row_number(link, NET_RX_PACKETS) + row_number(link, NET_TX_PACKETS) > 0 &&
                  strcmp(row_text(link, NET_NAME), "lo") != 0;
    }
    const Table *links = own_links(collection);
    for (size_t index = 0; unseen > 0 && index < table_count(links); index++) {
        unseen -= leads_to(links->rows.items[index], network);
    }
    return unseen > 0;
}

static bool read_link_text(const Collection *collection, const NetworkVisit *visit, Span *text)
{
    return visit->folder[0] != '\0' &&
           kernel_read(collection->files, text, "%s/dev", visit->folder);
}

static bool has_passed_packets(const OtherNetwork *network, const Collection *collection)
{
    const NetworkVisit visit = network_approach(collection, network->row);
    Span text;
    const bool has_passed =
        read_link_text(collection, &visit, &text) && span_hash(text) != network->links_hash;
    network_leave(&visit);
    return has_passed;
}

static void keep_links(OtherNetwork *network, LinkRows links)
{
    for (size_t index = 0; index < links.count; index++) {
        label_link(links.items[index], network->row);
    }
    link_rows_free(&network->links);
    network->links = links;
}

static bool has_backlog(const LinkRows *links)
{
    for (size_t index = 0; index < links->count; index++) {
        if (row_number(links->items[index], NET_QDISC_BACKLOG) > 0) {
            return true;
        }
    }
    return false;
}

// In hexadecimal. The line of each CPU begins with it.
static void read_conntrack(const Collection *collection, const NetworkVisit *visit, Row *row)
{
    Span text;
    Span heading;
    uint64_t count = 0;
    if (row_knows(draft_peek(collection->draft, &limits_table, (Key){}), LIMITS_CONNTRACK_MAX) &&
        kernel_read(collection->files, &text, "%s/stat/nf_conntrack", visit->folder) &&
        span_take_line(&text, &heading) && span_take_hex(&text, &count)) {
        row_set(row, NETNS_CONNTRACK, count);
    }
}

static Row *read_counters(Collection *collection, const NetworkVisit *visit, const Row *before)
{
    Row *row = row_new(&netns_table, before->key);
    for (ColumnId column = NETNS_NUMBER; column <= NETNS_NSID; column++) {
        row_copy_cell(row, before, column);
    }
    protocols_read(collection, visit->folder, row, before);
    read_conntrack(collection, visit, row);
    return row;
}

static void read_network(OtherNetwork *network, Collection *collection)
{
    const NetworkVisit visit = network_enter(collection, network->row);
    network->is_closed =
        collection->is_live && !visit.is_inside && (errno == EPERM || errno == EACCES);
    network->is_changing = network->was_stirred = false;
    Span text;
    if (read_link_text(collection, &visit, &text)) {
        network->links_hash = span_hash(text);
        keep_links(network, visit.is_inside ? links_list(collection, network->id)
                                            : links_parse(collection, network->id, text));
        const bool has_changed =
            keep_row(&network->row, read_counters(collection, &visit, network->row));
        network->is_changing =
            (has_changed && network->read_nanoseconds != 0) || has_backlog(&network->links);
        network->has_unseen_links = has_unseen_links(network, collection);
    }
    network_leave(&visit);
    network->read_nanoseconds = collection->moment->uptime_nanoseconds;
}

static bool has_cause_to_read(const OtherNetwork *network, const Collection *collection)
{
    const bool is_check = wants_detail(collection->wants, DETAIL_OPEN_FILES);
    return !collection->is_live || network->read_nanoseconds == 0 || network->is_changing ||
           (is_check && (network->is_stirred || row_number(network->row, TCP_SOCKETS) > 0)) ||
           ((network->is_stirred || network->has_unseen_links) &&
            has_passed_packets(network, collection));
}

static bool is_overdue(const OtherNetwork *network, const Moment *moment)
{
    const bool may_change = network->was_stirred || row_number(network->row, TCP_TIME_WAITS) > 0 ||
                            row_number(network->row, NETNS_CONNTRACK) > 0;
    return moment->uptime_nanoseconds - network->read_nanoseconds >=
           (may_change ? stirred_rest_nanoseconds : idle_rest_nanoseconds);
}

static void read_networks(Namespaces *state, Collection *collection)
{
    const size_t count = state->census.networks.count;
    const size_t first = state->next_without_cause;
    size_t turns_left = MOST_READ_WITHOUT_CAUSE;
    for (size_t place = first; place < first + count; place++) {
        OtherNetwork *network = state->census.networks.items[place % count];
        network->was_stirred |= network->is_stirred;
        if (has_cause_to_read(network, collection)) {
            read_network(network, collection);
        } else if (turns_left > 0 && is_overdue(network, collection->moment)) {
            read_network(network, collection);
            turns_left--;
            state->next_without_cause = (place + 1) % count;
        }
        network->is_stirred = false;
    }
}

static void publish(const NetworkCensus *census, Collection *collection)
{
    draft_begin(collection->draft, &netns_table);
    draft_begin(collection->draft, &netns_link_table);
    size_t closed_count = 0;
    for (size_t index = 0; index < census->networks.count; index++) {
        const OtherNetwork *network = census->networks.items[index];
        closed_count += network->is_closed;
        // Without a process or privileges, a name in /run/netns may be a twin of another row.
        if (network->links.count > 0) {
            draft_put(collection->draft, network->row);
        }
        for (size_t place = 0; place < network->links.count; place++) {
            draft_put(collection->draft, network->links.items[place]);
        }
    }
    if (closed_count > 0) {
        collection_partial(
            collection, "network namespaces with hidden send queues, connections and limits: %zu",
            closed_count);
        collection_advise_root(collection, "run as root", "add CAP_SYS_ADMIN");
    }
}

static void collect(void *opened, Collection *collection)
{
    Namespaces *state = opened;
    const NetworkCensus *census = &state->census;
    if (collection->notes->is_link_lock_held && census->networks.count > 0) {
        draft_carry(collection->draft, &netns_table);
        draft_carry(collection->draft, &netns_link_table);
        return;
    }
    census_update(&state->census, collection);
    for (size_t index = 0; index < census->networks.count; index++) {
        OtherNetwork *network = census->networks.items[index];
        if (network->needs_naming || network->row == NULL ||
            row_number(network->row, NETNS_PID) != network->oldest.major) {
            name_anew(network, collection);
        }
    }
    if (census->networks.count > 0) {
        learn_nsids(state, collection);
        stir_through_doorways(census, collection);
        read_networks(state, collection);
    }
    publish(census, collection);
}

static void *open_namespaces(void)
{
    return NEW(Namespaces);
}

static void forget_namespaces(void *opened)
{
    census_clear(&((Namespaces *)opened)->census);
}

static void close_namespaces(void *state)
{
    forget_namespaces(state);
    free(state);
}

const Collector namespaces_collector = {
    .name = "namespaces",
    .tables = {&netns_table, &netns_link_table},
    .owns_tables = true,
    .is_slow_to_start = true,
    .open = open_namespaces,
    .collect = collect,
    .stop = forget_namespaces,
    .close = close_namespaces,
};
