// A listener reports its accept queue and backlog in place of the two byte queues. tcp_info and
// the memory counters have grown over the years, so only what a reply is long enough for counts.
#include "collectors/sockets/diag.h"

#include "tables/socket.h"

#include <arpa/inet.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netlink/socket.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>

// netinet/tcp.h has these too, but cannot be included beside the kernel's longer tcp_info.
enum {
    STATE_SYN_RECV = 3,
    STATE_TIME_WAIT = 6,
    STATE_LISTEN = 10,
    STATE_CLOSING = 11,
};

// Room for about 10,000 notices.
enum { CLOSES_BUFFER_BYTES = 8 << 20 };

#define REACHES(value, member) \
    ((value).length >= offsetof(struct tcp_info, member) + sizeof((struct tcp_info){}.member))

bool diag_dump(Netlink *netlink, uint8_t family, uint8_t protocol, NetlinkVisitor visit,
               void *context)
{
    const uint32_t all_states = (1U << (STATE_CLOSING + 1)) - 1;
    const struct inet_diag_req_v2 request = {
        .sdiag_family = family,
        .sdiag_protocol = protocol,
        .idiag_ext = 1U << (INET_DIAG_INFO - 1) | 1U << (INET_DIAG_SKMEMINFO - 1),
        .idiag_states = all_states & ~(1U << STATE_SYN_RECV | 1U << STATE_TIME_WAIT),
    };
    return netlink_ask(netlink, SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, NETLINK_REQUEST(request), visit,
                       context);
}

Netlink *diag_listen_for_closes(void)
{
    Netlink *netlink = netlink_open(NETLINK_SOCK_DIAG);
    if (netlink == NULL) {
        return NULL;
    }
    netlink_set_room(netlink, CLOSES_BUFFER_BYTES);
    if (nl_socket_add_memberships(netlink_socket(netlink), SKNLGRP_INET_TCP_DESTROY,
                                  SKNLGRP_INET6_TCP_DESTROY, 0) != 0) {
        netlink_close(netlink);
        return NULL;
    }
    return netlink;
}

bool diag_parse(Span payload, SocketReport *report)
{
    if (!netlink_take_header(&payload, &report->header, sizeof report->header)) {
        return false;
    }
    const uint32_t *cookie = report->header.id.idiag_cookie;
    report->cookie = (uint64_t)cookie[1] << 32 | cookie[0];
    report->attributes = payload;
    return true;
}

// An IPv4 peer of an IPv6 socket is shown as the IPv4 address that it is.
static void set_address(Row *row, ColumnId column, int family, const uint32_t *words, uint16_t port)
{
    const bool is_mapped =
        family == AF_INET6 && words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff);
    const bool is_short = family == AF_INET || is_mapped;
    char address[INET6_ADDRSTRLEN] = "";
    inet_ntop(is_short ? AF_INET : AF_INET6, is_mapped ? &words[3] : words, address,
              sizeof address);
    char text[sizeof address + sizeof "[]:65535"];
    snprintf(text, sizeof text, is_short ? "%s:%u" : "[%s]:%u", address, ntohs(port));
    row_set_string(row, column, text);
}

static void set_addresses(Row *row, const struct inet_diag_msg *header)
{
    const struct inet_diag_sockid *id = &header->id;
    row_set(row, SOCKET_PORT, ntohs(id->idiag_sport));
    set_address(row, SOCKET_LOCAL, header->idiag_family, id->idiag_src, id->idiag_sport);
    if (id->idiag_dport != 0) {
        set_address(row, SOCKET_PEER, header->idiag_family, id->idiag_dst, id->idiag_dport);
    } else {
        row_forget(row, SOCKET_PEER);
    }
}

bool diag_tcp_bytes(const SocketReport *report, TcpBytes *bytes, uint32_t *quiet_milliseconds)
{
    const Span value = netlink_find(report->attributes, INET_DIAG_INFO);
    struct tcp_info info;
    netlink_copy(value, &info, sizeof info);
    *bytes = (TcpBytes){info.tcpi_bytes_received, info.tcpi_bytes_acked};
    *quiet_milliseconds = MIN(info.tcpi_last_data_recv, info.tcpi_last_data_sent);
    return REACHES(value, tcpi_bytes_received);
}

static void set_connection(Row *row, const SocketReport *report)
{
    const Span value = netlink_find(report->attributes, INET_DIAG_INFO);
    struct tcp_info info;
    netlink_copy(value, &info, sizeof info);
    if (REACHES(value, tcpi_total_retrans)) {
        row_set(row, SOCKET_RETRANSMITS, info.tcpi_total_retrans);
    }
    if (info.tcpi_rtt > 0) {
        row_set(row, SOCKET_ROUND_TRIP, info.tcpi_rtt);
    }
    if (REACHES(value, tcpi_bytes_received)) {
        row_set(row, SOCKET_RECEIVED, info.tcpi_bytes_received);
        row_set(row, SOCKET_SENT, info.tcpi_bytes_acked);
    }
    if (REACHES(value, tcpi_segs_out)) {
        row_set(row, SOCKET_SEGMENTS_OUT, info.tcpi_segs_out);
    }
}

static void set_memory(Row *row, const SocketReport *report)
{
    const Span value = netlink_find(report->attributes, INET_DIAG_SKMEMINFO);
    uint32_t memory[SK_MEMINFO_DROPS + 1];
    netlink_copy(value, memory, sizeof memory);
    if (value.length > 0) {
        row_set(row, SOCKET_RECEIVE_BUFFER, memory[SK_MEMINFO_RCVBUF]);
    }
    if (value.length >= sizeof memory) {
        row_set(row, SOCKET_DROPS, memory[SK_MEMINFO_DROPS]);
    }
}

void diag_fill(Row *row, const SocketReport *report, uint8_t protocol)
{
    const struct inet_diag_msg *header = &report->header;
    const SocketKind kind = protocol == IPPROTO_UDP               ? SOCKET_UDP
                            : header->idiag_state == STATE_LISTEN ? SOCKET_LISTENER
                                                                  : SOCKET_CONNECTION;
    // Only UDP can be given another peer and stay in its state.
    if (kind == SOCKET_UDP || row_number(row, SOCKET_STATE) != header->idiag_state) {
        set_addresses(row, header);
    }
    row_set(row, SOCKET_KIND, kind);
    row_set(row, SOCKET_STATE, header->idiag_state);
    row_set(row, SOCKET_UID, header->idiag_uid);
    row_set(row, SOCKET_INODE, header->idiag_inode);
    const bool listens = kind == SOCKET_LISTENER;
    row_set(row, listens ? SOCKET_ACCEPT_QUEUE : SOCKET_RECEIVE_QUEUE, header->idiag_rqueue);
    row_set(row, listens ? SOCKET_BACKLOG : SOCKET_SEND_QUEUE, header->idiag_wqueue);
    set_memory(row, report);
    if (kind == SOCKET_CONNECTION) {
        set_connection(row, report);
    }
}
