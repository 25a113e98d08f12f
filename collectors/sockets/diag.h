// The kernel's description of one socket, from sock_diag.
#pragma once

#include "collectors/reading/netlink.h"
#include "collectors/sockets/tcp_info.h"

#include <linux/inet_diag.h>

typedef struct SocketReport {
    const struct inet_diag_msg *header;
    Span tcp_info;
    const struct nlattr *memory; // may be NULL
    uint64_t cookie;
} SocketReport;

// Visits every socket of one family and protocol, but those that are only a trace of a connection.
bool diag_dump(Netlink *netlink, uint8_t family, uint8_t protocol, NetlinkVisitor visit,
               void *context);
// Visits the sockets of both families whose states have their bits in `states`, with no more than
// their headers. False if there is no answer for IPv4.
bool diag_list(uint8_t protocol, uint32_t states, NetlinkVisitor visit, void *context);
// A netlink socket that is told of each TCP socket as it is destroyed. NULL on failure.
Netlink *diag_listen_for_closes(void);

bool diag_parse(struct nlmsghdr *message, SocketReport *report);
// Updates every column that the kernel gives, in a kept row of the socket table.
void diag_fill(Row **row, const SocketReport *report, uint8_t protocol);
