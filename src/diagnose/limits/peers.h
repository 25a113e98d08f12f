// How connects have lately fared, by peer: from the connect table, and from the sockets that still
// wait for an answer. Failures that a client mends by turning to the other address family are left
// out.
#pragma once

#include "diagnose/culprits/tally.h"
#include "diagnose/inquiry.h"

// In the order of their columns, from CONNECT_REFUSED on.
typedef enum ConnectFailure {
    FAILURE_REFUSED,
    FAILURE_UNANSWERED,
    FAILURE_UNREACHABLE,
    FAILURE_PORTLESS,
    FAILURE_COUNT
} ConnectFailure;

typedef struct PeerConnects {
    const char *address;
    uint64_t network;
    double failures[FAILURE_COUNT]; // within search_seconds
    double fresh_failures;          // within the last second
    double fresh_successes;
    double waiting; // sockets that have sent their SYN again, while none got through
    double most_retransmits;
    Tally clients;
    const char *program; // of a client that has ended, and whose ancestor stands for it
} PeerConnects;

double all_failures(const double failures[FAILURE_COUNT]);
// Of a row of the connect table.
double failures_of(const Reading *connect);
bool waits_for_answer(const Reading *socket);

// The PeerConnects of each peer that has failures. `counts_waiting` adds the sockets.
KeyMap failing_peers(const Inquiry *inquiry, bool counts_waiting);
void failing_peers_free(KeyMap *peers);

// What follows the last colon of ADDRESS:PORT; 0 for *.
uint64_t port_of(const char *address);
