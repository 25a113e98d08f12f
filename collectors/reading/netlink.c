#include "collectors/reading/netlink.h"

#include "base/allocate.h"

#include <errno.h>
#include <linux/sock_diag.h>
#include <netlink/netlink.h>
#include <stdlib.h>
#include <string.h>

// The most that the kernel puts in one datagram of a dump. Knowing it spares libnl a peek at each.
enum { DATAGRAM_BYTES = 32 * 1024 };
enum { REQUEST_ATTRIBUTE_BYTES = 64 };

typedef struct Reply {
    NetlinkVisitor visit;
    void *context;
    bool is_complete;
    int error_number;
} Reply;

static Netlink *close_for_failure(Netlink *netlink)
{
    const int error_number = errno;
    nl_socket_free(netlink);
    errno = error_number;
    return NULL;
}

Netlink *netlink_open(int protocol)
{
    Netlink *netlink = nl_socket_alloc();
    if (netlink == NULL || nl_connect(netlink, protocol) < 0) {
        return close_for_failure(netlink);
    }
    nl_socket_set_nonblocking(netlink);
    nl_socket_set_msg_buf_size(netlink, DATAGRAM_BYTES);
    return netlink;
}

Netlink *netlink_subscribe(int protocol, int group)
{
    Netlink *netlink = netlink_open(protocol);
    if (netlink == NULL || nl_socket_add_membership(netlink, group) < 0) {
        return close_for_failure(netlink);
    }
    return netlink;
}

void netlink_set_room(Netlink *netlink, int bytes)
{
    const int descriptor = nl_socket_get_fd(netlink);
    if (setsockopt(descriptor, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof bytes) != 0) {
        setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
    }
}

uint64_t netlink_dropped(const Netlink *netlink)
{
    uint32_t memory[SK_MEMINFO_VARS] = {};
    socklen_t bytes = sizeof memory;
    getsockopt(nl_socket_get_fd(netlink), SOL_SOCKET, SO_MEMINFO, memory, &bytes);
    return memory[SK_MEMINFO_DROPS];
}

struct nl_msg *netlink_request(int type, int flags, const void *header, size_t header_bytes)
{
    struct nl_msg *request = allocation_checked(nlmsg_alloc_simple(type, NLM_F_REQUEST | flags));
    memcpy(nlmsg_reserve(request, header_bytes, NLMSG_ALIGNTO), header, header_bytes);
    return request;
}

static int visit_part(struct nl_msg *message, void *context)
{
    const Reply *reply = context;
    if (reply->visit != NULL) {
        reply->visit(nlmsg_hdr(message), reply->context);
    }
    return NL_OK;
}

// The end of a dump, an acknowledgement and an error all open with a negated errno, which libnl
// would ignore or turn into a vaguer code of its own.
static int take_end(struct nl_msg *message, void *context)
{
    Reply *reply = context;
    const struct nlmsghdr *header = nlmsg_hdr(message);
    if (header->nlmsg_type == NLMSG_DONE || header->nlmsg_type == NLMSG_ERROR) {
        const unsigned *code = nlmsg_data(header);
        reply->is_complete = true;
        reply->error_number = nlmsg_valid_hdr(header, sizeof *code) ? (int)-*code : 0;
    }
    return NL_OK;
}

bool netlink_ask(Netlink *netlink, struct nl_msg *request, NetlinkVisitor visit, void *context)
{
    Reply reply = {visit, context};
    nl_socket_modify_cb(netlink, NL_CB_VALID, NL_CB_CUSTOM, visit_part, &reply);
    nl_socket_modify_cb(netlink, NL_CB_MSG_IN, NL_CB_CUSTOM, take_end, &reply);
    errno = EPROTO; // unless a system call fails
    int status = nl_send_auto(netlink, request);
    nlmsg_free(request);
    while (status >= 0 && !reply.is_complete) {
        status = nl_recvmsgs_default(netlink);
    }
    if (reply.is_complete) {
        errno = reply.error_number;
    }
    return reply.is_complete && reply.error_number <= 0;
}

// Events come by the thousand and have no sequence, so they are visited where they were received.
bool netlink_drain(Netlink *netlink, NetlinkVisitor visit, void *context)
{
    bool has_lost_some = false;
    for (;;) {
        unsigned char *datagram = NULL;
        errno = EMSGSIZE; // unless a system call fails
        int length = nl_recv(netlink, &(struct sockaddr_nl){}, &datagram, NULL);
        if (length <= 0 && errno != ENOBUFS) {
            const bool is_drained = errno == EAGAIN;
            errno = is_drained && has_lost_some ? ENOBUFS : errno;
            return is_drained && !has_lost_some;
        }
        has_lost_some |= length <= 0;
        for (struct nlmsghdr *message = (struct nlmsghdr *)datagram;
             length > 0 && nlmsg_ok(message, length); message = nlmsg_next(message, &length)) {
            visit(message, context);
        }
        free(datagram);
    }
}
