// The socket table. A dump is not atomic and can miss a socket, so one that vanishes is remembered
// for a while: were it taken for newborn on its return, its whole life would show as one interval.
#include "collectors/sockets/diag.h"
#include "collectors/sockets/owners.h"
#include "tables/birth.h"
#include "tables/network_key.h"
#include "tables/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>

enum { MAX_MISSED_DUMPS = 2 };

typedef struct Sockets {
    Netlink *netlink;
    KeyMap by_cookie;
    DescriptorSweep sweep;
    bool was_whole; // the last dump had every socket, so the others are new
} Sockets;

typedef struct Dump {
    Sockets *state;
    Collection *collection;
    uint8_t protocol;
} Dump;

static void take_socket(struct nlmsghdr *message, void *context)
{
    const Dump *dump = context;
    SocketReport report;
    if (!diag_parse(message, &report)) {
        return;
    }
    Socket *socket = key_map_get(&dump->state->by_cookie, (Key){report.cookie});
    if (socket == NULL) {
        socket = NEW(Socket);
        const uint64_t mark = dump->state->was_whole ? birth_mark(dump->collection->moment) : 0;
        socket->key = network_key(OWN_NETWORK, report.cookie, mark);
        key_map_put(&dump->state->by_cookie, (Key){report.cookie}, socket);
    }
    socket->row = draft_row(dump->collection->draft, &socket_table, socket->key);
    diag_fill(socket->row, &report, dump->protocol);
}

// IPv6 and UDP may be modules that are not there.
static bool dump_all(Sockets *state, Collection *collection)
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
        Dump dump = {state, collection, kinds[index].protocol};
        if (!diag_dump(state->netlink, kinds[index].family, dump.protocol, take_socket, &dump)) {
            is_whole &= errno == ENOENT;
            if (index == 0) {
                collection_fail(collection, errno, "sock_diag");
                return false;
            }
            collection_partial(collection, "%s: %m", kinds[index].name);
        }
    }
    return is_whole;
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
            const Key port = {row_number(socket->row, SOCKET_PORT)};
            if (row_number(socket->row, SOCKET_UNREAD_TIME) >
                row_number(key_map_get(&longest, port), SOCKET_UNREAD_TIME)) {
                key_map_put(&longest, port, socket->row);
            }
        }
    }
    cursor = 0;
    for (const Socket *socket; (socket = key_map_next(sockets, &cursor)) != NULL;) {
        if (is_of_kind(socket, SOCKET_LISTENER)) {
            const Row *waiting = key_map_get(&longest, (Key){row_number(socket->row, SOCKET_PORT)});
            row_set(socket->row, SOCKET_UNREAD_TIME, row_number(waiting, SOCKET_UNREAD_TIME));
        }
    }
    key_map_free(&longest, NULL);
}

static void forget_the_closed(Sockets *state, Draft *draft)
{
    ARRAY_OF(Key) closed = {};
    size_t cursor = 0;
    for (Socket *socket; (socket = key_map_next(&state->by_cookie, &cursor)) != NULL;) {
        socket->missed_dumps = socket->row != NULL ? 0 : socket->missed_dumps + 1;
        socket->row = NULL;
        if (socket->missed_dumps == 1) {
            draft_remove(draft, &socket_table, socket->key);
        } else if (socket->missed_dumps > MAX_MISSED_DUMPS) {
            ARRAY_PUSH(&closed, (Key){socket->key.major});
        }
    }
    for (size_t index = 0; index < closed.count; index++) {
        free(key_map_remove(&state->by_cookie, closed.items[index]));
    }
    free(closed.items);
}

static void collect(void *opened, Collection *collection)
{
    Sockets *state = opened;
    if (state->netlink == NULL && (state->netlink = netlink_open(NETLINK_SOCK_DIAG)) == NULL) {
        collection_fail(collection, errno, "sock_diag");
        return;
    }
    state->was_whole &= snapshot_table(collection->previous, &socket_table) != NULL;
    draft_amend(collection->draft, &socket_table);
    state->was_whole = dump_all(state, collection);
    if (!state->was_whole) { // The rest of a reply may still be waiting.
        nl_socket_free(state->netlink);
        state->netlink = NULL;
    }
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
