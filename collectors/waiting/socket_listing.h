// The sockets of one protocol in one network namespace, from sock_diag.
#pragma once

#include "collectors/reading/network_visit.h"
#include "collectors/waiting/socket_map.h"

struct SocketListing {
    uint64_t namespace_inode;
    pid_t resident; // a task that lives in that namespace
    uint8_t protocol;
    bool is_forbidden;
    Pace pace;
    uint64_t round; // of the map, when it was last considered for reading

    ARRAY_OF(SocketFacts *) all;
    ARRAY_OF(SocketFacts *) listeners;
    KeyMap by_inode;
    KeyMap by_ends;     // by {hash of the remote end, of the local one}; also with 0 for the latter
    KeyMap by_newcomer; // Unix listeners, by the inode of each client in their queues
};

void socket_listing_read(SocketListing *listing, KernelFiles *files);
void socket_listing_clear(SocketListing *listing);
uint64_t endpoint_hash(const SocketEnd *endpoint);
