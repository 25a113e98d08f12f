// Asking the kernel over netlink. Replies are read in place, from one buffer that is kept.
// On failure errno says why.
#pragma once

#include "base/buffer.h"

#include <linux/netlink.h>

typedef struct Netlink Netlink;
struct nl_sock;

// NULL on failure.
Netlink *netlink_open(int protocol);
// Takes NULL.
void netlink_close(Netlink *netlink);
// For libnl's own calls, such as genl_ctrl_resolve and nl_socket_add_membership.
struct nl_sock *netlink_socket(const Netlink *netlink);

// Makes room for replies that wait: beyond net.core.rmem_max only with CAP_NET_ADMIN.
void netlink_set_room(Netlink *netlink, int bytes);
// How many messages the kernel has dropped for lack of room.
uint64_t netlink_dropped(const Netlink *netlink);

// `payload` follows the netlink header, and is valid during the call.
typedef void (*NetlinkVisitor)(uint16_t type, Span payload, void *context);

// Sends a request and visits its reply: every part of it with NLM_F_DUMP among the flags, and
// otherwise the one message. With NLM_F_ACK, the acknowledgement ends the reply. `visit` may be
// NULL.
bool netlink_ask(Netlink *netlink, uint16_t type, uint16_t flags, Span request,
                 NetlinkVisitor visit, void *context);

// For many requests in one system call. Their replies are left to netlink_drain.
void netlink_queue(Netlink *netlink, uint16_t type, uint16_t flags, Span request);
bool netlink_send(Netlink *netlink);

// Visits the messages that have arrived, without waiting. Fails with ENOBUFS if the kernel
// had to drop some, after visiting the rest.
bool netlink_drain(Netlink *netlink, NetlinkVisitor visit, void *context);

// A struct as a request.
#define NETLINK_REQUEST(object) ((Span){(const char *)&(object), sizeof(object)})

// Takes the struct that opens a payload, and leaves its attributes. False if it is too short.
bool netlink_take_header(Span *payload, void *header, size_t header_bytes);
bool netlink_take_attribute(Span *attributes, uint16_t *type, Span *value);
// The value of the first attribute of that type. Its bytes are NULL if there is none.
Span netlink_find(Span attributes, uint16_t type);

// Copies a value that may be unaligned, and shorter or longer than this program's idea of it.
// What it lacks becomes zero.
void netlink_copy(Span value, void *object, size_t object_bytes);
uint32_t netlink_u32(Span value);
// A string's bytes, without its NUL.
Span netlink_string(Span value);
