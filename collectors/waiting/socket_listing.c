// A netlink socket answers for the namespace in which it was made, and entering another one takes
// CAP_SYS_ADMIN. None is kept open, since it would keep a dead container's network alive.
#include "collectors/waiting/socket_listing.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

uint64_t endpoint_hash(const SocketEnd *endpoint)
{
    return span_hash((Span){(const char *)endpoint, sizeof *endpoint});
}

char *unix_name(Span address)
{
    const bool is_abstract = address.length > 0 && address.bytes[0] == '\0';
    return format_string("%s%.*s", is_abstract ? "@" : "", (int)address.length - is_abstract,
                         address.bytes + is_abstract);
}

static Netlink *open_in_namespace(const SocketListing *listing, KernelFiles *files)
{
    if (listing->namespace_inode == own_network_namespace(files)) {
        return netlink_open(NETLINK_SOCK_DIAG);
    }
    const NetworkVisit visit = network_enter_with(files, listing->resident);
    Netlink *netlink = visit.is_inside ? netlink_open(NETLINK_SOCK_DIAG) : NULL;
    network_leave(&visit);
    return netlink;
}

static SocketFacts *add_socket(SocketListing *listing, uint64_t inode, uint8_t state)
{
    SocketFacts *socket = NEW(SocketFacts);
    *socket = (SocketFacts){listing, inode, listing->protocol, state};
    ARRAY_PUSH(&listing->all, socket);
    if (state == TCP_LISTEN) {
        ARRAY_PUSH(&listing->listeners, socket);
    }
    if (inode != 0) {
        key_map_put(&listing->by_inode, (Key){inode}, socket);
    }
    return socket;
}

static SocketEnd endpoint_of(uint8_t family, const uint32_t words[], uint16_t port)
{
    return family == AF_INET ? (SocketEnd){{0, 0, htonl(0xffff), words[0]}, port}
                             : (SocketEnd){{words[0], words[1], words[2], words[3]}, port};
}

static void take_internet_socket(struct nlmsghdr *message, void *context)
{
    SocketListing *listing = context;
    SocketReport report;
    if (!diag_parse(message, &report)) {
        return;
    }
    const struct inet_diag_msg *header = report.header;
    SocketFacts *socket = add_socket(listing, header->idiag_inode, header->idiag_state);
    socket->unread = header->idiag_rqueue;
    socket->unsent = header->idiag_wqueue;
    socket->local = endpoint_of(header->idiag_family, header->id.idiag_src, header->id.idiag_sport);
    socket->remote =
        endpoint_of(header->idiag_family, header->id.idiag_dst, header->id.idiag_dport);
    socket->turns = tcp_info_turns(report.tcp_info);
    const uint64_t remote = endpoint_hash(&socket->remote);
    key_map_put(&listing->by_ends, (Key){remote, endpoint_hash(&socket->local)}, socket);
    key_map_put(&listing->by_ends, (Key){remote}, socket);
}

static void take_unix_socket(struct nlmsghdr *message, void *context)
{
    SocketListing *listing = context;
    const struct unix_diag_msg *header = nlmsg_data(message);
    struct nlattr *attributes[UNIX_DIAG_RQLEN + 1];
    if (nlmsg_parse(message, sizeof *header, attributes, UNIX_DIAG_RQLEN, NULL) < 0) {
        return;
    }
    SocketFacts *socket = add_socket(listing, header->udiag_ino, header->udiag_state);
    struct unix_diag_rqlen queues = {};
    nla_memcpy(&queues, attributes[UNIX_DIAG_RQLEN], sizeof queues);
    socket->unread = queues.udiag_rqueue;
    socket->unsent = queues.udiag_wqueue;
    uint32_t inode = 0;
    nla_memcpy(&inode, attributes[UNIX_DIAG_PEER], sizeof inode);
    socket->peer_inode = inode;
    if (attributes[UNIX_DIAG_NAME] != NULL) {
        socket->name = unix_name(netlink_bytes(attributes[UNIX_DIAG_NAME]));
    }
    const Span newcomers = netlink_bytes(attributes[UNIX_DIAG_ICONS]);
    for (size_t offset = 0; offset + sizeof inode <= newcomers.length; offset += sizeof inode) {
        memcpy(&inode, newcomers.bytes + offset, sizeof inode);
        key_map_put(&listing->by_newcomer, (Key){inode}, socket);
    }
}

static void dump_unix_sockets(Netlink *netlink, SocketListing *listing)
{
    const struct unix_diag_req request = {
        .sdiag_family = AF_UNIX,
        .udiag_states = UINT32_MAX,
        .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_ICONS | UDIAG_SHOW_RQLEN,
    };
    netlink_ask(netlink, netlink_request(SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &request, sizeof request),
                take_unix_socket, listing);
}

void socket_listing_clear(SocketListing *listing)
{
    for (size_t index = 0; index < listing->all.count; index++) {
        free(listing->all.items[index]->name);
        free(listing->all.items[index]);
    }
    listing->all.count = 0;
    listing->listeners.count = 0;
    key_map_free(&listing->by_inode, NULL);
    key_map_free(&listing->by_ends, NULL);
    key_map_free(&listing->by_newcomer, NULL);
}

void socket_listing_read(SocketListing *listing, KernelFiles *files)
{
    socket_listing_clear(listing);
    Netlink *netlink = open_in_namespace(listing, files);
    listing->is_forbidden = netlink == NULL && (errno == EPERM || errno == EACCES);
    if (netlink == NULL) {
        return;
    }
    if (listing->protocol == 0) {
        dump_unix_sockets(netlink, listing);
    } else {
        diag_dump(netlink, AF_INET, listing->protocol, take_internet_socket, listing);
        diag_dump(netlink, AF_INET6, listing->protocol, take_internet_socket, listing);
    }
    nl_socket_free(netlink);
}
