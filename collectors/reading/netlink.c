#include "collectors/reading/netlink.h"

#include <errno.h>
#include <linux/sock_diag.h>
#include <netlink/netlink.h>
#include <netlink/socket.h>
#include <stdlib.h>
#include <sys/param.h>

// The most that the kernel puts in one datagram of a dump.
enum { DATAGRAM_BYTES = 32 * 1024 };

struct Netlink {
    struct nl_sock *socket;
    uint32_t sequence;
    Buffer requests; // not sent yet
    char datagram[DATAGRAM_BYTES];
};

Netlink *netlink_open(int protocol)
{
    struct nl_sock *socket = nl_socket_alloc();
    if (socket == NULL || nl_connect(socket, protocol) < 0) {
        const int error_number = errno;
        nl_socket_free(socket);
        errno = error_number;
        return NULL;
    }
    // Not zeroed, so that only as much of the datagram becomes resident as replies fill.
    Netlink *netlink = allocate(sizeof *netlink);
    netlink->socket = socket;
    netlink->sequence = 0;
    netlink->requests = (Buffer){};
    return netlink;
}

void netlink_close(Netlink *netlink)
{
    if (netlink != NULL) {
        nl_socket_free(netlink->socket);
        buffer_free(&netlink->requests);
        free(netlink);
    }
}

struct nl_sock *netlink_socket(const Netlink *netlink)
{
    return netlink->socket;
}

void netlink_set_room(Netlink *netlink, int bytes)
{
    const int descriptor = nl_socket_get_fd(netlink->socket);
    if (setsockopt(descriptor, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof bytes) != 0) {
        setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
    }
}

uint64_t netlink_dropped(const Netlink *netlink)
{
    uint32_t memory[SK_MEMINFO_VARS] = {};
    socklen_t bytes = sizeof memory;
    getsockopt(nl_socket_get_fd(netlink->socket), SOL_SOCKET, SO_MEMINFO, memory, &bytes);
    return memory[SK_MEMINFO_DROPS];
}

// Messages and attributes are padded alike, except perhaps the last.
static Span take_padded(Span *rest, size_t length)
{
    const Span taken = {rest->bytes, length};
    const size_t padded = MIN(NLMSG_ALIGN(length), rest->length);
    *rest = (Span){rest->bytes + padded, rest->length - padded};
    return taken;
}

bool netlink_take_header(Span *payload, void *header, size_t header_bytes)
{
    if (payload->length < header_bytes) {
        return false;
    }
    memcpy(header, take_padded(payload, header_bytes).bytes, header_bytes);
    return true;
}

// `length` counts the header, which has been taken.
static bool take_body(Span *rest, size_t length, size_t header_bytes, Span *body)
{
    if (length < header_bytes || length - header_bytes > rest->length) {
        return false;
    }
    *body = take_padded(rest, length - header_bytes);
    return true;
}

static bool take_message(Span *datagram, struct nlmsghdr *header, Span *payload)
{
    return netlink_take_header(datagram, header, sizeof *header) &&
           take_body(datagram, header->nlmsg_len, sizeof *header, payload);
}

bool netlink_take_attribute(Span *attributes, uint16_t *type, Span *value)
{
    struct nlattr header;
    if (!netlink_take_header(attributes, &header, sizeof header)) {
        return false;
    }
    *type = (uint16_t)(header.nla_type & NLA_TYPE_MASK);
    return take_body(attributes, header.nla_len, sizeof header, value);
}

Span netlink_find(Span attributes, uint16_t type)
{
    uint16_t found = 0;
    for (Span value; netlink_take_attribute(&attributes, &found, &value);) {
        if (found == type) {
            return value;
        }
    }
    return (Span){};
}

void netlink_copy(Span value, void *object, size_t object_bytes)
{
    memset(object, 0, object_bytes);
    if (value.length > 0) {
        memcpy(object, value.bytes, MIN(value.length, object_bytes));
    }
}

uint32_t netlink_u32(Span value)
{
    uint32_t number;
    netlink_copy(value, &number, sizeof number);
    return number;
}

Span netlink_string(Span value)
{
    return value.length > 0 ? (Span){value.bytes, strnlen(value.bytes, value.length)} : span_of("");
}

// The kernel answers while it handles the request or the previous receive, so nothing waits.
static bool receive(Netlink *netlink, Span *datagram)
{
    const ssize_t count = recv(nl_socket_get_fd(netlink->socket), netlink->datagram,
                               sizeof netlink->datagram, MSG_DONTWAIT | MSG_TRUNC);
    if (count > DATAGRAM_BYTES) {
        errno = EMSGSIZE;
        return false;
    }
    *datagram = (Span){netlink->datagram, (size_t)MAX(count, 0)};
    return count >= 0;
}

void netlink_queue(Netlink *netlink, uint16_t type, uint16_t flags, Span request)
{
    const struct nlmsghdr header = {
        .nlmsg_len = (uint32_t)(sizeof header + request.length),
        .nlmsg_type = type,
        .nlmsg_flags = flags | NLM_F_REQUEST,
        .nlmsg_seq = ++netlink->sequence,
    };
    buffer_append(&netlink->requests, &header, sizeof header);
    buffer_append(&netlink->requests, request.bytes, request.length);
    buffer_append_repeated(&netlink->requests, '\0', NLMSG_ALIGN(request.length) - request.length);
}

bool netlink_send(Netlink *netlink)
{
    const size_t length = netlink->requests.length;
    netlink->requests.length = 0;
    return nl_sendto(netlink->socket, netlink->requests.bytes, length) >= 0;
}

bool netlink_ask(Netlink *netlink, uint16_t type, uint16_t flags, Span request,
                 NetlinkVisitor visit, void *context)
{
    netlink_queue(netlink, type, flags, request);
    if (!netlink_send(netlink)) {
        return false;
    }
    for (Span datagram; receive(netlink, &datagram);) {
        struct nlmsghdr header;
        for (Span payload; take_message(&datagram, &header, &payload);) {
            if (header.nlmsg_seq != netlink->sequence) {
                continue; // Left over from a reply that failed halfway.
            }
            if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR) {
                errno = (int)-netlink_u32(payload);
                return errno <= 0;
            }
            if (visit != NULL) {
                visit(header.nlmsg_type, payload, context);
            }
            if ((flags & (NLM_F_DUMP | NLM_F_ACK)) == 0) {
                return true;
            }
        }
    }
    return false;
}

bool netlink_drain(Netlink *netlink, NetlinkVisitor visit, void *context)
{
    bool has_lost_some = false;
    for (;;) {
        Span datagram;
        if (receive(netlink, &datagram)) {
            struct nlmsghdr header;
            for (Span payload; take_message(&datagram, &header, &payload);) {
                visit(header.nlmsg_type, payload, context);
            }
        } else if (errno == ENOBUFS) {
            has_lost_some = true;
        } else {
            const bool is_drained = errno == EAGAIN;
            errno = is_drained && has_lost_some ? ENOBUFS : errno;
            return is_drained && !has_lost_some;
        }
    }
}
