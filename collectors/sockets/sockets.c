// The socket table. A dump is not atomic and can miss a socket, so one that vanishes is remembered
// for a while: were it taken for newborn on its return, its whole life would show as one interval.
#include "base/key_map_sweep.h"
#include "collectors/reading/network_visit.h"
#include "collectors/sockets/owners.h"
#include "collectors/sockets/socket_files.h"
#include "tables/netns.h"
#include "tables/network_key.h"
#include "tables/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>

enum { MAX_MISSED_DUMPS = 2 };

// What the last dump of one namespace has left.
typedef struct LastDump {
    const Row *netns; // as it was then; NULL for usetop's own
    bool was_whole;   // it had every socket, so the others are new
    bool had_queues;  // which change with no packet passing
    bool still_holds; // in this read, so there is no new one
} LastDump;

typedef struct Sockets {
    Netlink *netlink;
    KeyMap by_cookie;
    DescriptorSweep sweep;
    LastDump own;
    KeyMap others; // by {NetworkId}
} Sockets;

typedef struct Dump {
    Sockets *state;
    Collection *collection;
    LastDump *last;
    uint8_t protocol;
} Dump;

static Row *store_socket(const Dump *dump, const SocketReport *report)
{
    const Row *netns = dump->last->netns;
    const Key key =
        network_key(netns != NULL ? key_network(netns->key) : OWN_NETWORK, report->cookie, 0);
    Socket *socket = key_map_get(&dump->state->by_cookie, key);
    if (socket == NULL) {
        socket = NEW(Socket);
        const uint64_t mark = dump->last->was_whole ? birth_mark(dump->collection->moment) : 0;
        socket->key = network_key(key_network(key), report->cookie, mark);
        key_map_put(&dump->state->by_cookie, key, socket);
    }
    Row *row = socket->row = draft_row(dump->collection->draft, &socket_table, socket->key);
    diag_fill(row, report, dump->protocol);
    if (netns != NULL) {
        row_set(row, SOCKET_NAMESPACE, row_number(netns, NETNS_NUMBER));
        row_set_text_like(row, SOCKET_NETNS, span_of(row_text(netns, NETNS_NAME)),
                          collection_previous_row(dump->collection, &socket_table, socket->key));
    }
    dump->last->had_queues |=
        report->header->idiag_rqueue > 0 || row_number(row, SOCKET_SEND_QUEUE) > 0;
    return row;
}

static void take_socket(struct nlmsghdr *message, void *dump)
{
    SocketReport report;
    if (diag_parse(message, &report)) {
        store_socket(dump, &report);
    }
}

static void take_listed_socket(const SocketReport *report, int64_t drops, void *dump)
{
    Row *row = store_socket(dump, report);
    row_forget(row, SOCKET_BACKLOG);
    if (drops >= 0) {
        row_set_signed(row, SOCKET_DROPS, drops);
    }
}

// A dump of TCP walks the table of the whole machine.
static bool may_have_sockets(const Row *netns, uint8_t protocol)
{
    const ColumnId count = protocol == IPPROTO_TCP ? TCP_SOCKETS : TCP_UDP_SOCKETS;
    return !row_knows(netns, count) || row_number(netns, count) > 0;
}

// IPv6 and UDP may be modules that are not there. Usetop's own namespace tells of that for all.
static bool dump_all(Netlink *netlink, Dump dump)
{
    static const struct {
        uint8_t family;
        uint8_t protocol;
        const char *name;
    } kinds[] = {
        {AF_INET, IPPROTO_TCP, "TCP"},
        {AF_INET6, IPPROTO_TCP, "TCP over IPv6"},
        {AF_INET, IPPROTO_UDP, "UDP"},
        {AF_INET6, IPPROTO_UDP, "UDP over IPv6"},
    };
    bool is_whole = true;
    for (size_t index = 0; index < LENGTH_OF(kinds); index++) {
        dump.protocol = kinds[index].protocol;
        if (!may_have_sockets(dump.last->netns, dump.protocol) ||
            diag_dump(netlink, kinds[index].family, dump.protocol, take_socket, &dump)) {
            continue;
        }
        is_whole &= errno == ENOENT;
        if (dump.last->netns != NULL) {
            continue;
        }
        if (index == 0) {
            collection_fail(dump.collection, errno, "sock_diag");
            return false;
        }
        collection_partial(dump.collection, "%s: %m", kinds[index].name);
    }
    return is_whole;
}

static bool has_risen(const Row *now, const Row *before, ColumnId counter)
{
    return before != NULL && row_number(now, counter) > row_number(before, counter);
}

// The files are worth their cost only where sockets overflow.
static void read_from_outside(Dump dump, const char *folder)
{
    const Row *now = dump.last->netns;
    const Row *before = collection_previous_row(dump.collection, &netns_table, now->key);
    if (has_risen(now, before, TCP_LISTEN_OVERFLOWS)) {
        dump.protocol = IPPROTO_TCP;
        socket_files_read(dump.collection->files, folder, dump.protocol, take_listed_socket, &dump);
    }
    if (has_risen(now, before, TCP_UDP_RX_DROPS) || has_risen(now, before, TCP_UDP_TX_DROPS)) {
        dump.protocol = IPPROTO_UDP;
        socket_files_read(dump.collection->files, folder, dump.protocol, take_listed_socket, &dump);
    }
}

static void dump_other(Sockets *state, Collection *collection, LastDump *last, const Row *netns)
{
    row_release(last->netns);
    *last = (LastDump){row_retain(netns), last->was_whole};
    if (!may_have_sockets(netns, IPPROTO_TCP) && !may_have_sockets(netns, IPPROTO_UDP)) {
        last->was_whole = true;
        return;
    }
    const Dump dump = {state, collection, last};
    const NetworkVisit visit = network_enter(collection, netns);
    Netlink *netlink = visit.is_inside ? netlink_open(NETLINK_SOCK_DIAG) : NULL;
    network_leave(&visit);
    last->was_whole = netlink != NULL && dump_all(netlink, dump);
    nl_socket_free(netlink);
    if (!visit.is_inside && visit.folder[0] != '\0') {
        read_from_outside(dump, visit.folder);
    }
}

static void free_last_dump(void *value)
{
    LastDump *last = value;
    row_release(last->netns);
    free(last);
}

// The sockets of a namespace in which nothing has happened stay as they are.
static void dump_others(Sockets *state, Collection *collection)
{
    const Table *networks = draft_settle(collection->draft, &netns_table);
    KeyMap dumps = {};
    for (size_t index = 0; index < table_count(networks); index++) {
        const Row *netns = networks->rows.items[index];
        const Key key = {key_network(netns->key)};
        LastDump *last = key_map_remove(&state->others, key);
        last = last != NULL ? last : NEW(LastDump);
        key_map_put(&dumps, key, last);
        last->still_holds = last->netns == netns && !last->had_queues;
        if (!last->still_holds) {
            dump_other(state, collection, last, netns);
        }
    }
    key_map_free(&state->others, free_last_dump);
    state->others = dumps;
    size_t cursor = 0;
    for (Socket *socket;
         dumps.count > 0 && (socket = key_map_next(&state->by_cookie, &cursor)) != NULL;) {
        const LastDump *last = key_map_get(&dumps, (Key){key_network(socket->key)});
        if (last != NULL && last->still_holds && socket->missed_dumps == 0) {
            socket->row = draft_row(collection->draft, &socket_table, socket->key);
        }
    }
}

static Key port_key(const Socket *socket)
{
    return (Key){row_number(socket->row, SOCKET_PORT), key_network(socket->key)};
}

static bool is_of_kind(const Socket *socket, SocketKind kind)
{
    return socket->row != NULL && row_number(socket->row, SOCKET_KIND) == kind;
}

// Connections come and go, so it is their listener that can show that clients keep waiting.
static void tell_listeners_of_waits(const KeyMap *sockets)
{
    KeyMap longest = {}; // rows, by their port
    size_t cursor = 0;
    for (const Socket *socket; (socket = key_map_next(sockets, &cursor)) != NULL;) {
        if (is_of_kind(socket, SOCKET_CONNECTION)) {
            const Key port = port_key(socket);
            if (row_number(socket->row, SOCKET_UNREAD_TIME) >
                row_number(key_map_get(&longest, port), SOCKET_UNREAD_TIME)) {
                key_map_put(&longest, port, socket->row);
            }
        }
    }
    cursor = 0;
    for (const Socket *socket; (socket = key_map_next(sockets, &cursor)) != NULL;) {
        // One without a backlog is from a file, which left its connections out.
        if (is_of_kind(socket, SOCKET_LISTENER) && row_knows(socket->row, SOCKET_BACKLOG)) {
            const Row *waiting = key_map_get(&longest, port_key(socket));
            row_set(socket->row, SOCKET_UNREAD_TIME, row_number(waiting, SOCKET_UNREAD_TIME));
        }
    }
    key_map_free(&longest, NULL);
}

static void forget_the_closed(Sockets *state, Draft *draft)
{
    KeyMapSweep sweep = {&state->by_cookie};
    for (Socket *socket; (socket = key_map_sweep_next(&sweep)) != NULL;) {
        socket->missed_dumps = socket->row != NULL ? 0 : socket->missed_dumps + 1;
        socket->row = NULL;
        if (socket->missed_dumps == 1) {
            draft_remove(draft, &socket_table, socket->key);
        } else if (socket->missed_dumps > MAX_MISSED_DUMPS) {
            free(key_map_sweep_remove(&sweep));
        }
    }
}

static void collect(void *opened, Collection *collection)
{
    Sockets *state = opened;
    if (state->netlink == NULL && (state->netlink = netlink_open(NETLINK_SOCK_DIAG)) == NULL) {
        collection_fail(collection, errno, "sock_diag");
        return;
    }
    if (snapshot_table(collection->previous, &socket_table) == NULL) {
        state->own.was_whole = false;
        key_map_free(&state->others, free_last_dump);
    }
    draft_amend(collection->draft, &socket_table);
    state->own.was_whole = dump_all(state->netlink, (Dump){state, collection, &state->own});
    if (!state->own.was_whole) { // The rest of a reply may still be waiting.
        nl_socket_free(state->netlink);
        state->netlink = NULL;
    }
    dump_others(state, collection);
    tell_listeners_of_waits(&state->by_cookie);
    tie_sockets_to_owners(&state->by_cookie, &state->sweep, collection);
    forget_the_closed(state, collection->draft);
}

static void *open_sockets(void)
{
    return NEW(Sockets);
}

static void close_sockets(void *opened)
{
    Sockets *state = opened;
    nl_socket_free(state->netlink);
    key_map_free(&state->by_cookie, free);
    key_map_free(&state->others, free_last_dump);
    descriptor_sweep_free(&state->sweep);
    free(state);
}

const Collector sockets_collector = {
    .name = "sockets",
    .tables = {&socket_table},
    .owns_tables = true,
    .is_live_only = true,
    .is_slow_to_start = true,
    .open = open_sockets,
    .collect = collect,
    .close = close_sockets,
};
