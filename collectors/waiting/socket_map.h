// The sockets of any network namespace, and which is the other end of which.
#pragma once

#include "collectors/probes/proc.h"
#include "collectors/reading/endpoint.h"
#include "collectors/reading/pace.h"
#include "collectors/sockets/diag.h"
#include "collectors/waiting/wait.h"

typedef struct SocketListing SocketListing;

// In network byte order. An IPv4 address is mapped into IPv6.
typedef struct SocketEnd {
    uint32_t address[4];
    uint32_t port;
} SocketEnd;

typedef struct SocketFacts {
    const SocketListing *listing;
    uint64_t inode;   // 0 until it is accepted
    uint8_t protocol; // IPPROTO_TCP, IPPROTO_UDP, or 0 for a Unix socket
    uint8_t state;    // TCP's numbers serve all
    uint32_t unread;  // bytes; of a listener, connections
    uint32_t unsent;

    SocketEnd local;
    SocketEnd remote;
    TcpTurns turns;

    uint64_t peer_inode;
    char *name; // a path or @NAME, which an accepted socket has from its listener; may be NULL
} SocketFacts;

// The other side of a connection. Any of it may be NULL.
typedef struct FarEnd {
    const SocketFacts *socket;
    const SocketFacts *listener;
    bool is_queued;   // nobody has accepted it yet
    bool is_inferred; // its address was translated on the way
} FarEnd;

// It starts zeroed.
typedef struct SocketMap {
    KeyMap listings; // by {namespace, protocol}
    Pace search;     // for more namespaces
    // A process of each namespace, if the caller knows them. Without any, every process is asked.
    const PidList *residents;
    uint64_t round;
    bool has_used_old; // a listing from an earlier round, in this one
} SocketMap;

void socket_map_free(SocketMap *map);
// Lets the listings be read again, which ends all pointers into them.
void socket_map_advance(SocketMap *map);
// Lists the TCP and Unix sockets of every namespace, as often as its pace allows.
void socket_map_read_all(WaitReader *reader);

// A socket that the thread with this id holds. NULL if it is of another family, or too new.
const SocketFacts *socket_find(WaitReader *reader, pid_t id, int descriptor, uint64_t inode);
FarEnd socket_far_end(WaitReader *reader, const SocketFacts *socket);
const SocketFacts *socket_listener_at(const SocketListing *listing, const SocketEnd *endpoint);
const SocketFacts *socket_listener_named(WaitReader *reader, const char *name);
// Each listener that shares this one's address, in turn. Start with a cursor of 0.
const SocketFacts *socket_next_twin(const SocketFacts *listener, size_t *cursor);

// Whether it listens, or takes datagrams from anywhere.
bool socket_serves_anybody(const SocketFacts *socket);
// Whether it is the server's end of a connection.
bool socket_is_accepted(const SocketFacts *socket);
Endpoint endpoint_in_words(const SocketEnd *endpoint);
// A Unix socket's address in words. Release with free().
char *unix_name(Span address);
