// A listener reports its accept queue and backlog in place of the two byte queues. The memory
// counters have grown over the years, so only what a reply is long enough for counts.
#include "collectors/sockets/diag.h"

#include "collectors/reading/endpoint.h"
#include "collectors/reading/row_update.h"
#include "tables/socket.h"

#include <arpa/inet.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

// Room for about 10,000 notices.
enum { CLOSES_BUFFER_BYTES = 8 << 20 };

static bool ask_for_dump(Netlink *netlink, const struct inet_diag_req_v2 *request,
                         NetlinkVisitor visit, void *context)
{
    return netlink_ask(netlink,
                       netlink_request(SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, request, sizeof *request),
                       visit, context);
}

bool diag_dump(Netlink *netlink, uint8_t family, uint8_t protocol, NetlinkVisitor visit,
               void *context)
{
    const uint32_t all_states = (1U << (TCP_CLOSING + 1)) - 1;
    const struct inet_diag_req_v2 request = {
        .sdiag_family = family,
        .sdiag_protocol = protocol,
        .idiag_ext = 1U << (INET_DIAG_INFO - 1) | 1U << (INET_DIAG_SKMEMINFO - 1),
        .idiag_states = all_states & ~(1U << TCP_SYN_RECV | 1U << TCP_TIME_WAIT),
    };
    return ask_for_dump(netlink, &request, visit, context);
}

bool diag_list(uint8_t protocol, uint32_t states, NetlinkVisitor visit, void *context)
{
    Netlink *netlink = netlink_open(NETLINK_SOCK_DIAG);
    struct inet_diag_req_v2 request = {AF_INET, protocol, .idiag_states = states};
    const bool has_answer = netlink != NULL && ask_for_dump(netlink, &request, visit, context);
    if (has_answer) {
        request.sdiag_family = AF_INET6;
        ask_for_dump(netlink, &request, visit, context);
    }
    nl_socket_free(netlink);
    return has_answer;
}

Netlink *diag_listen_for_closes(void)
{
    Netlink *netlink = netlink_open(NETLINK_SOCK_DIAG);
    if (netlink == NULL) {
        return NULL;
    }
    netlink_set_room(netlink, CLOSES_BUFFER_BYTES);
    if (nl_socket_add_memberships(netlink, SKNLGRP_INET_TCP_DESTROY, SKNLGRP_INET6_TCP_DESTROY,
                                  0) != 0) {
        nl_socket_free(netlink);
        return NULL;
    }
    return netlink;
}

bool diag_parse(struct nlmsghdr *message, SocketReport *report)
{
    struct nlattr *attributes[INET_DIAG_SKMEMINFO + 1];
    if (nlmsg_parse(message, sizeof *report->header, attributes, INET_DIAG_SKMEMINFO, NULL) < 0) {
        return false;
    }
    report->header = nlmsg_data(message);
    report->tcp_info = netlink_bytes(attributes[INET_DIAG_INFO]);
    report->memory = attributes[INET_DIAG_SKMEMINFO];
    const uint32_t *cookie = report->header->id.idiag_cookie;
    report->cookie = (uint64_t)cookie[1] << 32 | cookie[0];
    return true;
}

static void set_address(Row **row, ColumnId column, int family, const uint32_t *words,
                        uint16_t port)
{
    row_update_string(row, column, endpoint_text(family, words, ntohs(port)).text);
}

static void set_addresses(Row **row, const struct inet_diag_msg *header)
{
    const struct inet_diag_sockid *id = &header->id;
    row_update(row, SOCKET_PORT, ntohs(id->idiag_sport));
    set_address(row, SOCKET_LOCAL, header->idiag_family, id->idiag_src, id->idiag_sport);
    if (id->idiag_dport != 0) {
        set_address(row, SOCKET_PEER, header->idiag_family, id->idiag_dst, id->idiag_dport);
    } else {
        row_update_unknown(row, SOCKET_PEER);
    }
}

static void set_memory(Row **row, const SocketReport *report)
{
    uint32_t memory[SK_MEMINFO_DROPS + 1] = {};
    const size_t length = (size_t)nla_memcpy(memory, report->memory, sizeof memory);
    if (length > 0) {
        row_update(row, SOCKET_RECEIVE_BUFFER, memory[SK_MEMINFO_RCVBUF]);
    }
    if (length >= sizeof memory) {
        row_update(row, SOCKET_DROPS, memory[SK_MEMINFO_DROPS]);
    }
}

void diag_fill(Row **row, const SocketReport *report, uint8_t protocol)
{
    const struct inet_diag_msg *header = report->header;
    const SocketKind kind = protocol == IPPROTO_UDP             ? SOCKET_UDP
                            : header->idiag_state == TCP_LISTEN ? SOCKET_LISTENER
                                                                : SOCKET_CONNECTION;
    // Only UDP can be given another peer and stay in its state.
    if (kind == SOCKET_UDP || row_number(*row, SOCKET_STATE) != header->idiag_state) {
        set_addresses(row, header);
    }
    row_update(row, SOCKET_KIND, kind);
    row_update(row, SOCKET_STATE, header->idiag_state);
    row_update(row, SOCKET_UID, header->idiag_uid);
    row_update(row, SOCKET_INODE, header->idiag_inode);
    const bool listens = kind == SOCKET_LISTENER;
    row_update(row, listens ? SOCKET_ACCEPT_QUEUE : SOCKET_RECEIVE_QUEUE, header->idiag_rqueue);
    row_update(row, listens ? SOCKET_BACKLOG : SOCKET_SEND_QUEUE, header->idiag_wqueue);
    set_memory(row, report);
    if (kind == SOCKET_CONNECTION) {
        tcp_info_fill(row, report->tcp_info);
    }
}
