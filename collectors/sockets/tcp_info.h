// The kernel's struct tcp_info. It has grown over the years, so only what a reply is long enough
// for counts.
#pragma once

#include "model/row.h"

typedef struct TcpBytes {
    uint64_t received;
    uint64_t sent;
} TcpBytes;

// Also says for how long no data has moved. False where the kernel is too old to count bytes.
bool tcp_info_bytes(Span value, TcpBytes *bytes, uint32_t *quiet_milliseconds);

// Who spoke last. The times are as fine as the kernel's tick.
typedef struct TcpTurns {
    uint32_t sent_ago_milliseconds;
    uint32_t received_ago_milliseconds;
    bool has_sent;
    bool has_received;
} TcpTurns;

TcpTurns tcp_info_turns(Span value);
// Updates a connection's columns in a kept row of the socket table.
void tcp_info_fill(Row **row, Span value);

// How far a handshake came.
typedef struct TcpOpening {
    bool has_sent;
    bool has_received;
    bool was_established;
} TcpOpening;

TcpOpening tcp_info_opening(Span value);
