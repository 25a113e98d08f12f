// The other end of a TCP connection has the same two addresses in reverse, and no inode until it is
// accepted. Between containers the server's address may be translated, so that only the client's
// still matches. An accepted Unix socket is listed in its client's namespace.
#include "collectors/waiting/socket_map.h"

#include "base/key_map_sweep.h"
#include "collectors/waiting/reader.h"
#include "collectors/waiting/socket_listing.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/xattr.h>

// Other namespaces are searched for every remote peer, and there may be hundreds.
static const int64_t foreign_rest_nanoseconds = 250 * NANOSECONDS_PER_MILLISECOND;

static void free_listing(void *pointer)
{
    SocketListing *listing = pointer;
    socket_listing_clear(listing);
    free(listing->all.items);
    free(listing->listeners.items);
    free(listing);
}

void socket_map_free(SocketMap *map)
{
    key_map_free(&map->listings, free_listing);
}

void socket_map_advance(SocketMap *map)
{
    map->round++;
    map->has_used_old = false;
}

// NULL where the task's namespace cannot be seen.
static SocketListing *listing_of(WaitReader *reader, pid_t id, uint64_t network, uint8_t protocol)
{
    const Key key = {network, protocol};
    SocketListing *listing = key_map_get(&reader->sockets.listings, key);
    if (listing == NULL && key.major != 0) {
        listing = NEW(SocketListing);
        *listing = (SocketListing){key.major, .protocol = protocol};
        key_map_put(&reader->sockets.listings, key, listing);
    }
    if (listing != NULL) {
        listing->resident = id;
    }
    return listing;
}

static void freshen(WaitReader *reader, SocketListing *listing)
{
    if (listing->round == reader->sockets.round) {
        return;
    }
    listing->round = reader->sockets.round;
    if (pace_begin(&listing->pace)) {
        socket_listing_read(listing, reader->files);
        pace_end(&listing->pace, reader->effort.rest_per_cost);
    } else {
        reader->sockets.has_used_old |= listing->protocol == IPPROTO_TCP;
    }
}

// False for a family that has no listing here.
static bool protocol_of(pid_t id, int descriptor, uint8_t *protocol)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", id, descriptor);
    char name[32] = "";
    getxattr(path, "system.sockprotoname", name, sizeof name - 1);
    const Span text = span_of(name);
    *protocol = span_starts_with(text, "TCP")   ? IPPROTO_TCP
                : span_starts_with(text, "UDP") ? IPPROTO_UDP
                                                : 0;
    return *protocol != 0 || span_starts_with(text, "UNIX");
}

const SocketFacts *socket_find(WaitReader *reader, pid_t id, int descriptor, uint64_t inode)
{
    uint8_t protocol = 0;
    SocketListing *listing =
        protocol_of(id, descriptor, &protocol)
            ? listing_of(reader, id, network_namespace_of(reader->files, id), protocol)
            : NULL;
    if (listing == NULL) {
        return NULL;
    }
    freshen(reader, listing);
    reader->hidden |= listing->is_forbidden ? HIDDEN_NAMESPACE : 0;
    return key_map_get(&listing->by_inode, (Key){inode});
}

// Forgets those whose resident has left, unless they are in use.
static void drop_abandoned(WaitReader *reader)
{
    KeyMapSweep sweep = {&reader->sockets.listings};
    for (const SocketListing *each; (each = key_map_sweep_next(&sweep)) != NULL;) {
        if (each->round != reader->sockets.round &&
            network_namespace_of(reader->files, each->resident) != each->namespace_inode) {
            free_listing(key_map_sweep_remove(&sweep));
        }
    }
}

static void add_listings(WaitReader *reader, const PidList *pids)
{
    for (size_t index = pids->count; index-- > 0;) {
        const uint64_t network = network_namespace_of(reader->files, pids->items[index]);
        listing_of(reader, pids->items[index], network, IPPROTO_TCP);
        listing_of(reader, pids->items[index], network, 0);
    }
}

static void find_namespaces(WaitReader *reader)
{
    const PidList *residents = reader->sockets.residents;
    if (residents != NULL && residents->count > 0) {
        add_listings(reader, residents);
        return;
    }
    PidList pids = {};
    directory_ids_list(kernel_open_directory(reader->files, "proc"), &pids);
    add_listings(reader, &pids);
    free(pids.items);
}

void socket_map_read_all(WaitReader *reader)
{
    Pace *pace = &reader->sockets.search;
    if (!pace_begin(pace)) {
        return;
    }
    find_namespaces(reader);
    drop_abandoned(reader);
    size_t cursor = 0;
    for (SocketListing *each; (each = key_map_next(&reader->sockets.listings, &cursor)) != NULL;) {
        freshen(reader, each);
    }
    pace_end_within(pace, reader->effort.rest_per_cost, foreign_rest_nanoseconds, INT64_MAX);
}

static bool has_address_of(const SocketEnd *left, const SocketEnd *right)
{
    return memcmp(left->address, right->address, sizeof left->address) == 0;
}

static bool is_wildcard(const SocketEnd *endpoint)
{
    return has_address_of(endpoint, &(SocketEnd){}) ||
           has_address_of(endpoint, &(SocketEnd){{0, 0, htonl(0xffff)}});
}

static bool is_loopback(const SocketEnd *endpoint)
{
    const uint32_t *words = endpoint->address;
    return words[0] == 0 && words[1] == 0 &&
           (words[2] == htonl(0xffff) ? ntohl(words[3]) >> 24 == IN_LOOPBACKNET
                                      : words[2] == 0 && words[3] == htonl(1));
}

const SocketFacts *socket_listener_at(const SocketListing *listing, const SocketEnd *endpoint)
{
    const SocketFacts *found = NULL;
    for (size_t index = 0; index < listing->listeners.count; index++) {
        const SocketFacts *each = listing->listeners.items[index];
        if (each->local.port == endpoint->port && (has_address_of(&each->local, endpoint) ||
                                                   (found == NULL && is_wildcard(&each->local)))) {
            found = each;
        }
    }
    return found;
}

const SocketFacts *socket_next_twin(const SocketFacts *listener, size_t *cursor)
{
    while (*cursor < listener->listing->listeners.count) {
        const SocketFacts *each = listener->listing->listeners.items[(*cursor)++];
        if (each == listener || (each->protocol == IPPROTO_TCP &&
                                 endpoint_hash(&each->local) == endpoint_hash(&listener->local))) {
            return each;
        }
    }
    return NULL;
}

bool socket_serves_anybody(const SocketFacts *socket)
{
    if (socket->protocol == IPPROTO_UDP) {
        return socket->remote.port == 0;
    }
    return socket->state == TCP_LISTEN ||
           (socket->protocol == 0 && socket->name != NULL && socket->state == TCP_CLOSE);
}

bool socket_is_accepted(const SocketFacts *socket)
{
    if (socket->protocol == 0) {
        const SocketFacts *peer =
            key_map_get(&socket->listing->by_inode, (Key){socket->peer_inode});
        return socket->name != NULL && socket->state == TCP_ESTABLISHED &&
               (peer != NULL ? peer->name == NULL : socket->peer_inode != 0);
    }
    return socket->protocol == IPPROTO_TCP &&
           socket_listener_at(socket->listing, &socket->local) != NULL;
}

static FarEnd far_end_in(const SocketListing *listing, const SocketFacts *socket, bool is_loose)
{
    if (socket->protocol == 0) {
        const SocketFacts *listener = key_map_get(&listing->by_newcomer, (Key){socket->inode});
        return (FarEnd){key_map_get(&listing->by_inode, (Key){socket->peer_inode}), listener,
                        .is_queued = listener != NULL};
    }
    const Key ends = {endpoint_hash(&socket->local), is_loose ? 0 : endpoint_hash(&socket->remote)};
    const SocketFacts *peer = key_map_get(&listing->by_ends, ends);
    if (peer == NULL) {
        return (FarEnd){};
    }
    const SocketFacts *listener = socket_listener_at(listing, &peer->local);
    const bool is_open = peer->state == TCP_ESTABLISHED || peer->state == TCP_CLOSE_WAIT;
    return (FarEnd){peer, listener, peer->inode == 0 && is_open && listener != NULL, is_loose};
}

static bool is_found(FarEnd end)
{
    return end.socket != NULL || end.listener != NULL;
}

static FarEnd far_end_anywhere(WaitReader *reader, const SocketFacts *socket, bool is_loose)
{
    FarEnd end = {};
    size_t cursor = 0;
    for (SocketListing *each;
         !is_found(end) && (each = key_map_next(&reader->sockets.listings, &cursor)) != NULL;) {
        if (each->protocol == socket->protocol && is_found(far_end_in(each, socket, is_loose))) {
            freshen(reader, each);
            end = far_end_in(each, socket, is_loose);
        }
    }
    return end;
}

FarEnd socket_far_end(WaitReader *reader, const SocketFacts *socket)
{
    FarEnd end = far_end_in(socket->listing, socket, false);
    if (is_found(end) || socket->protocol == IPPROTO_UDP) {
        return end;
    }
    if (socket->protocol == IPPROTO_TCP &&
        (is_loopback(&socket->remote) || has_address_of(&socket->remote, &socket->local))) {
        // A full queue leaves the server with no socket at all.
        const SocketFacts *listener = socket_listener_at(socket->listing, &socket->remote);
        return (FarEnd){NULL, listener, .is_queued = listener != NULL};
    }
    socket_map_read_all(reader);
    end = far_end_anywhere(reader, socket, false);
    return is_found(end) ? end : far_end_anywhere(reader, socket, true);
}

const SocketFacts *socket_listener_named(WaitReader *reader, const char *name)
{
    socket_map_read_all(reader);
    const SocketFacts *fullest = NULL;
    size_t cursor = 0;
    for (SocketListing *each; (each = key_map_next(&reader->sockets.listings, &cursor)) != NULL;) {
        for (size_t index = 0; index < each->listeners.count; index++) {
            const SocketFacts *listener = each->listeners.items[index];
            // Containers may have sockets of one name.
            if (listener->name != NULL && strcmp(listener->name, name) == 0 &&
                (fullest == NULL || listener->unread > fullest->unread)) {
                fullest = listener;
            }
        }
    }
    return fullest;
}

Endpoint endpoint_in_words(const SocketEnd *endpoint)
{
    return endpoint_text(AF_INET6, endpoint->address, ntohs((uint16_t)endpoint->port));
}
