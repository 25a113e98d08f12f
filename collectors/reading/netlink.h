// Asking the kernel over netlink, with libnl. The kernel answers while it handles the request or
// the previous receive, so nothing here waits. On failure errno says why.
#pragma once

#include "base/span.h"

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/socket.h>

typedef struct nl_sock Netlink;

// NULL on failure. nl_socket_free closes it.
Netlink *netlink_open(int protocol);
// The same for a socket that is told of the events of a multicast group.
Netlink *netlink_subscribe(int protocol, int group);

// Makes room for replies that wait: beyond net.core.rmem_max only with CAP_NET_ADMIN.
void netlink_set_room(Netlink *netlink, int bytes);
// How many messages the kernel has dropped for lack of room.
uint64_t netlink_dropped(const Netlink *netlink);

// A request that opens with this struct. Attributes may be added to it.
struct nl_msg *netlink_request(int type, int flags, const void *header, size_t header_bytes);

typedef void (*NetlinkVisitor)(struct nlmsghdr *message, void *context);

// Sends and frees a request, and visits every part of its reply. `visit` may be NULL.
bool netlink_ask(Netlink *netlink, struct nl_msg *request, NetlinkVisitor visit, void *context);

// Visits the messages that have arrived. Fails with ENOBUFS if the kernel had to drop some, after
// visiting the rest.
bool netlink_drain(Netlink *netlink, NetlinkVisitor visit, void *context);

// An attribute inside another. NULL if either is missing.
static inline struct nlattr *netlink_nested(const struct nlattr *outer, int type)
{
    return outer != NULL ? nla_find(nla_data(outer), nla_len(outer), type) : NULL;
}

// Its value, which is empty if it is missing.
static inline Span netlink_bytes(const struct nlattr *attribute)
{
    return attribute != NULL ? (Span){nla_data(attribute), (size_t)nla_len(attribute)}
                             : span_of("");
}
