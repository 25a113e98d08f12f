#include "diagnose/limits/peers.h"

#include "diagnose/culprits/talkers.h"
#include "diagnose/limits/refusals.h"
#include "diagnose/networks.h"
#include "tables/connect.h"
#include "tables/socket.h"

#include <netinet/tcp.h>
#include <stdlib.h>

static const double FRESH_SECONDS = 1;

static_assert(CONNECT_REFUSED + FAILURE_PORTLESS == CONNECT_PORTLESS);

uint64_t port_of(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon != NULL ? strtoul(colon + 1, NULL, 10) : 0;
}

double all_failures(const double failures[FAILURE_COUNT])
{
    double sum = 0;
    for (size_t failure = 0; failure < FAILURE_COUNT; failure++) {
        sum += failures[failure];
    }
    return sum;
}

static double failures_as(const Reading *connect, size_t failure)
{
    return known_or_zero(reading_delta(connect, (ColumnId)(CONNECT_REFUSED + failure)));
}

double failures_of(const Reading *connect)
{
    double sum = 0;
    for (size_t failure = 0; failure < FAILURE_COUNT; failure++) {
        sum += failures_as(connect, failure);
    }
    return sum;
}

static double successes_of(const Reading *connect)
{
    return known_or_zero(reading_delta(connect, CONNECT_SUCCEEDED));
}

bool waits_for_answer(const Reading *socket)
{
    return row_number(socket->now, SOCKET_STATE) == TCP_SYN_SENT &&
           row_number(socket->now, SOCKET_RETRANSMITS) > 0 && row_knows(socket->now, SOCKET_PEER);
}

static const char *peer_of(const Reading *connect)
{
    const char *peer = row_text(connect->now, CONNECT_PEER);
    return peer != NULL ? peer : "?";
}

static bool is_ipv6(const char *address)
{
    return address[0] == '[';
}

// Pid 0 stands for an unknown client, and port 0 for any.
static Key route_key(uint64_t pid, uint64_t port, bool over_ipv6)
{
    return (Key){pid, port << 1 | over_ipv6};
}

static void add_successes(KeyMap *routes, uint64_t pid, const char *peer, double count)
{
    const uint64_t ports[] = {port_of(peer), 0};
    for (size_t index = 0; count > 0 && index < LENGTH_OF(ports); index++) {
        *(double *)key_map_get_or_add(routes, route_key(pid, ports[index], is_ipv6(peer)),
                                      sizeof count) += count;
    }
}

// Without BPF a connection counts only once it is closed, so the open ones are added.
static KeyMap working_routes(const Inquiry *inquiry, const Readings *connects)
{
    KeyMap routes = {};
    for (size_t index = 0; index < connects->moved_count; index++) {
        const Reading *connect = moved_reading(connects, index);
        add_successes(&routes, row_number(connect->now, CONNECT_PID), peer_of(connect),
                      successes_of(connect));
    }
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    for (size_t index = 0; index < sockets->count; index++) {
        const Row *socket = sockets->items[index].now;
        if (row_number(socket, SOCKET_STATE) == TCP_ESTABLISHED &&
            !row_knows(socket, SOCKET_NAMESPACE) &&
            row_number(socket, SOCKET_KIND) == SOCKET_CONNECTION &&
            row_knows(socket, SOCKET_PEER)) {
            add_successes(&routes, 0, row_text(socket, SOCKET_PEER), 1);
        }
    }
    return routes;
}

static bool falls_back(const KeyMap *routes, const Reading *connect)
{
    const char *peer = peer_of(connect);
    const double *successes = key_map_get(
        routes, route_key(row_number(connect->now, CONNECT_PID), port_of(peer), !is_ipv6(peer)));
    return successes != NULL && 2 * *successes >= failures_of(connect);
}

static Key peer_key(const char *address, uint64_t network)
{
    return (Key){span_hash(span_of(address)), network};
}

static PeerConnects *peer_named(KeyMap *peers, const char *address, uint64_t network)
{
    PeerConnects *peer = key_map_get_or_add(peers, peer_key(address, network), sizeof *peer);
    peer->address = address;
    peer->network = network;
    return peer;
}

// Of clients that come and go, whoever keeps starting them is left to suffer.
static void add_client(PeerConnects *peer, const Reading *connect)
{
    const Reading *user = user_of(connect, &connect_uses);
    const Reading *client = has_ended(user) ? lasting_ancestor(user) : user;
    tally_add(&peer->clients, client, failures_of(connect));
    if (client != NULL && client->now->key.major != row_number(connect->now, CONNECT_PID)) {
        peer->program = row_text(connect->now, CONNECT_NAME);
    }
}

static void add_failures(KeyMap *peers, const Inquiry *inquiry, const Sample *fresh)
{
    const Sample *period = last_period(inquiry, inquiry->limit->search_seconds);
    const Readings *connects = sample_table(period, &connect_table);
    KeyMap routes = working_routes(inquiry, connects);
    for (size_t index = 0; index < connects->moved_count; index++) {
        const Reading *connect = moved_reading(connects, index);
        if (failures_of(connect) == 0 || falls_back(&routes, connect)) {
            continue;
        }
        PeerConnects *peer =
            peer_named(peers, peer_of(connect), row_number(connect->now, CONNECT_NAMESPACE));
        for (size_t failure = 0; failure < FAILURE_COUNT; failure++) {
            peer->failures[failure] += failures_as(connect, failure);
        }
        peer->fresh_failures += failures_of(sample_find(fresh, &connect_table, connect->now->key));
        add_client(peer, connect);
    }
    key_map_free(&routes, free);
}

static void add_waiting(KeyMap *peers, const Readings *sockets)
{
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (waits_for_answer(socket)) {
            PeerConnects *peer =
                peer_named(peers, row_text(socket->now, SOCKET_PEER), namespace_of(socket));
            peer->waiting++;
            peer->most_retransmits =
                fmax(peer->most_retransmits, reading_number(socket, &socket_retransmits_ever));
            tally_socket(&peer->clients, socket, 1);
        }
    }
}

static PeerConnects *peer_reached_by(const KeyMap *peers, const Reading *connect)
{
    const Key key = peer_key(peer_of(connect), row_number(connect->now, CONNECT_NAMESPACE));
    return successes_of(connect) > 0 ? key_map_get(peers, key) : NULL;
}

// Where others get through, a SYN that is sent again was merely lost.
static void forget_lost_syns(const KeyMap *peers, const Readings *recent)
{
    for (size_t index = 0; index < recent->moved_count; index++) {
        PeerConnects *peer = peer_reached_by(peers, moved_reading(recent, index));
        if (peer != NULL) {
            peer->waiting = peer->most_retransmits = 0;
        }
    }
}

KeyMap failing_peers(const Inquiry *inquiry, bool counts_waiting)
{
    const Sample *fresh = last_period(inquiry, FRESH_SECONDS);
    KeyMap peers = {};
    add_failures(&peers, inquiry, fresh);
    if (counts_waiting) {
        add_waiting(&peers, sample_table(inquiry->latest, &socket_table));
        forget_lost_syns(&peers, sample_table(recent_period(inquiry), &connect_table));
    }
    const Readings *connects = sample_table(fresh, &connect_table);
    for (size_t index = 0; index < connects->moved_count; index++) {
        PeerConnects *peer = peer_reached_by(&peers, moved_reading(connects, index));
        if (peer != NULL) {
            peer->fresh_successes += successes_of(moved_reading(connects, index));
        }
    }
    return peers;
}

static void free_peer(void *value)
{
    PeerConnects *peer = value;
    tally_free(&peer->clients);
    free(peer);
}

void failing_peers_free(KeyMap *peers)
{
    key_map_free(peers, free_peer);
}
