// The socket table. A dump is not atomic and can miss a socket, so one that vanishes is remembered
// for a while: were it taken for newborn on its return, its whole life would show as one interval.
#include "collectors/reading/network_visit.h"
#include "collectors/reading/row_update.h"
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
    SocketList all; // as they were first listed
    size_t expected_index;
    KeyMap by_cookie;
    SocketOwners owners;
    LastDump own;
    KeyMap others; // by {NetworkId}
    // Of this read's dumps.
    SocketList listeners;
    KeyMap longest_waits; // the connection whose data has lain longest, by its port_key
} Sockets;

typedef struct Dump {
    Sockets *state;
    Collection *collection;
    LastDump *last;
    uint8_t protocol;
} Dump;

static Key port_key(const Socket *socket)
{
    return (Key){row_number(socket->row, SOCKET_PORT), key_network(socket->key)};
}

static uint64_t unread_milliseconds(const Socket *socket)
{
    return socket != NULL ? row_number(socket->row, SOCKET_UNREAD_TIME) : 0;
}

static void note_wait(Sockets *state, Socket *socket)
{
    if (row_number(socket->row, SOCKET_KIND) == SOCKET_LISTENER) {
        ARRAY_PUSH(&state->listeners, socket);
    } else if (unread_milliseconds(socket) > 0 &&
               unread_milliseconds(socket) >
                   unread_milliseconds(key_map_get(&state->longest_waits, port_key(socket)))) {
        key_map_put(&state->longest_waits, port_key(socket), socket);
    }
}

static Key cookie_key(const Socket *socket)
{
    return network_key(key_network(socket->key), socket->key.major, 0);
}

// Dumps keep their order. Following it spares the cache misses that many sockets would bring.
static Socket *expected_socket(const Sockets *state)
{
    const size_t index = state->expected_index;
    if (index + PREFETCH_DISTANCE < state->all.count) {
        row_prefetch(state->all.items[index + PREFETCH_DISTANCE]->row, &socket_table);
    }
    return index < state->all.count ? state->all.items[index] : NULL;
}

static Socket *find_or_add(const Dump *dump, Key key)
{
    Sockets *state = dump->state;
    Socket *socket = expected_socket(state);
    if (socket == NULL || !key_equals(cookie_key(socket), key)) {
        socket = key_map_get_or_add(&state->by_cookie, key, sizeof *socket);
    }
    if (socket->row != NULL) {
        state->expected_index = socket->index + 1;
        return socket;
    }
    const uint64_t mark = dump->last->was_whole ? birth_mark(dump->collection->moment) : 0;
    socket->key = network_key(key_network(key), key.major, mark);
    socket->row = row_new(&socket_table, socket->key);
    socket->index = state->all.count;
    ARRAY_PUSH(&state->all, socket);
    return socket;
}

static Socket *store_socket(const Dump *dump, const SocketReport *report)
{
    const Row *netns = dump->last->netns;
    const NetworkId network = netns != NULL ? key_network(netns->key) : OWN_NETWORK;
    Socket *socket = find_or_add(dump, network_key(network, report->cookie, 0));
    socket->is_listed = true;
    diag_fill(&socket->row, report, dump->protocol);
    if (netns != NULL) {
        row_update(&socket->row, SOCKET_NAMESPACE, row_number(netns, NETNS_NUMBER));
        row_update_string(&socket->row, SOCKET_NETNS, row_text(netns, NETNS_NAME));
    }
    dump->last->had_queues |=
        report->header->idiag_rqueue > 0 || row_number(socket->row, SOCKET_SEND_QUEUE) > 0;
    return socket;
}

static void take_socket(struct nlmsghdr *message, void *context)
{
    const Dump *dump = context;
    SocketReport report;
    if (diag_parse(message, &report)) {
        note_wait(dump->state, store_socket(dump, &report));
    }
}

// A file has no backlogs, and leaves out the connections.
static void take_listed_socket(const SocketReport *report, int64_t drops, void *dump)
{
    Socket *socket = store_socket(dump, report);
    row_update_unknown(&socket->row, SOCKET_BACKLOG);
    if (drops >= 0) {
        row_update(&socket->row, SOCKET_DROPS, (uint64_t)drops);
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
    for (size_t index = 0; dumps.count > 0 && index < state->all.count; index++) {
        Socket *socket = state->all.items[index];
        const LastDump *last = key_map_get(&dumps, (Key){key_network(socket->key)});
        socket->is_listed |= last != NULL && last->still_holds && socket->missed_dumps == 0;
    }
}

// Connections come and go, so it is their listener that can show that clients keep waiting.
static void tell_listeners_of_waits(Sockets *state)
{
    for (size_t index = 0; index < state->listeners.count; index++) {
        Socket *listener = state->listeners.items[index];
        const Socket *waiting = key_map_get(&state->longest_waits, port_key(listener));
        row_update(&listener->row, SOCKET_UNREAD_TIME, unread_milliseconds(waiting));
    }
    state->listeners.count = 0;
    key_map_free(&state->longest_waits, NULL);
}

static void set_published(Socket *socket, const Row *row)
{
    row_release(socket->published);
    socket->published = row_retain(row);
}

static void free_socket(void *value)
{
    Socket *socket = value;
    set_published(socket, NULL);
    row_release(socket->row);
    free(socket);
}

static void publish(Sockets *state, Draft *draft)
{
    size_t kept_count = 0;
    for (size_t index = 0; index < state->all.count; index++) {
        Socket *socket = state->all.items[index];
        socket->missed_dumps = socket->is_listed ? 0 : socket->missed_dumps + 1;
        socket->is_listed = false;
        if (socket->missed_dumps == 0 && socket->row != socket->published) {
            draft_put(draft, socket->row);
            set_published(socket, socket->row);
        } else if (socket->missed_dumps == 1) {
            draft_remove(draft, &socket_table, socket->key);
            set_published(socket, NULL);
        } else if (socket->missed_dumps > MAX_MISSED_DUMPS) {
            free_socket(key_map_remove(&state->by_cookie, cookie_key(socket)));
            continue;
        }
        socket->index = kept_count++;
        state->all.items[socket->index] = socket;
    }
    state->all.count = kept_count;
}

// After a time in which nobody wanted the table.
static void resume(Sockets *state)
{
    state->own.was_whole = false;
    key_map_free(&state->others, free_last_dump);
    for (size_t index = 0; index < state->all.count; index++) {
        set_published(state->all.items[index], NULL);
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
        resume(state);
    }
    draft_amend(collection->draft, &socket_table);
    state->own.was_whole = dump_all(state->netlink, (Dump){state, collection, &state->own});
    if (!state->own.was_whole) { // The rest of a reply may still be waiting.
        nl_socket_free(state->netlink);
        state->netlink = NULL;
    }
    dump_others(state, collection);
    tell_listeners_of_waits(state);
    tie_sockets_to_owners(&state->all, &state->owners, collection);
    publish(state, collection->draft);
}

static void *open_sockets(void)
{
    return NEW(Sockets);
}

static void close_sockets(void *opened)
{
    Sockets *state = opened;
    nl_socket_free(state->netlink);
    key_map_free(&state->by_cookie, free_socket);
    free(state->all.items);
    free(state->listeners.items);
    key_map_free(&state->others, free_last_dump);
    socket_owners_free(&state->owners);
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
