// Ephemeral ports. TCP can use each once for every pair of a local address and a peer, and a closed
// connection keeps its port for the minute of TIME_WAIT. A UDP socket has its port to itself.
// Sockets are listed only once there are enough of them to fill half of the range.
#include "collectors/limits/survey.h"
#include "collectors/reading/cpu_list.h"
#include "collectors/reading/endpoint.h"
#include "collectors/sockets/diag.h"
#include "tables/socket.h"
#include "tables/tcp.h"

#include <limits.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

// Values of tcp_tw_reuse, with which a connect takes over a TIME_WAIT that is a second old.
enum { REUSE_EVERYWHERE = 1, REUSE_ON_LOOPBACK = 2 };
// Fewer fill no range that is worth a visit to their namespace.
enum { LEAST_SOCKETS = 8 };
enum { REUSABLE_WITH_MILLISECONDS_LEFT = 59000 };

typedef struct Destination {
    Endpoint peer;
    uint64_t ports;
    uint64_t closed_ports;
} Destination;

typedef struct PortCensus {
    uint64_t lowest;
    uint64_t highest;
    uint64_t reuse;
    KeyMap destinations;
    unsigned char udp_ports[(UINT16_MAX + 1) / CHAR_BIT];
    uint64_t udp_port_count;
} PortCensus;

static bool is_ephemeral(const PortCensus *census, const SocketReport *report)
{
    const uint16_t port = ntohs(report->header->id.idiag_sport);
    return port >= census->lowest && port <= census->highest;
}

static bool is_reusable(const PortCensus *census, const struct inet_diag_msg *socket,
                        const Endpoint *peer)
{
    return socket->idiag_state == TCP_TIME_WAIT &&
           socket->idiag_expires < REUSABLE_WITH_MILLISECONDS_LEFT &&
           (census->reuse == REUSE_EVERYWHERE ||
            (census->reuse == REUSE_ON_LOOPBACK && is_loopback_address(peer->text)));
}

static void count_connection(struct nlmsghdr *message, void *context)
{
    PortCensus *census = context;
    SocketReport report;
    if (!diag_parse(message, &report) || !is_ephemeral(census, &report)) {
        return;
    }
    const struct inet_diag_msg *socket = report.header;
    const struct inet_diag_sockid *id = &socket->id;
    const Endpoint local = endpoint_text(socket->idiag_family, id->idiag_src, 0);
    const Endpoint peer =
        endpoint_text(socket->idiag_family, id->idiag_dst, ntohs(id->idiag_dport));
    if (!is_reusable(census, socket, &peer)) {
        const Key key = {span_hash(span_of(peer.text)), span_hash(span_of(local.text))};
        Destination *to = key_map_get_or_add(&census->destinations, key, sizeof *to);
        *to = (Destination){peer, to->ports + 1, to->closed_ports + (socket->idiag_inode == 0)};
    }
}

static void count_udp_socket(struct nlmsghdr *message, void *context)
{
    PortCensus *census = context;
    SocketReport report;
    if (diag_parse(message, &report) && is_ephemeral(census, &report)) {
        const uint16_t port = ntohs(report.header->id.idiag_sport);
        const unsigned char bit = (unsigned char)(1U << port % CHAR_BIT);
        census->udp_port_count += (census->udp_ports[port / CHAR_BIT] & bit) == 0;
        census->udp_ports[port / CHAR_BIT] |= bit;
    }
}

// The reserved ones are a list such as "8080,9000-9009".
static uint64_t usable_ports(Survey *survey, const PortCensus *census)
{
    uint64_t usable = census->highest - census->lowest + 1;
    Span list;
    if (!kernel_read(survey->files, &list, "proc/sys/net/ipv4/ip_local_reserved_ports")) {
        return usable;
    }
    for (uint64_t first, last; cpu_list_take_range(&list, &first, &last);) {
        first = MAX(first, census->lowest);
        last = MIN(last, census->highest);
        usable -= first <= last ? last - first + 1 : 0;
    }
    return usable;
}

// Of several local addresses, the one with the fewest ports left speaks for a peer.
static void add_destinations(Survey *survey, const PortCensus *census, uint64_t most)
{
    KeyMap fullest = {};
    size_t cursor = 0;
    for (Destination *to; (to = key_map_next(&census->destinations, &cursor)) != NULL;) {
        const Key key = {span_hash(span_of(to->peer.text))};
        const Destination *other = key_map_get(&fullest, key);
        if (is_half_used(to->ports, most) && (other == NULL || other->ports < to->ports)) {
            key_map_put(&fullest, key, to);
        }
    }
    cursor = 0;
    for (const Destination *to; (to = key_map_next(&fullest, &cursor)) != NULL;) {
        Row *row = survey_add_named(survey, MOST_TCP_PORTS, to->peer.text, to->ports, most);
        char remark[64];
        snprintf(remark, sizeof remark, "%ju of those are closed, as in TIME_WAIT",
                 (uintmax_t)to->closed_ports);
        row_set_string(row, LIMIT_REMARK, to->closed_ports > 0 ? remark : NULL);
    }
    key_map_free(&fullest, NULL);
}

static uint64_t count_tcp_sockets(const Row *counters)
{
    return row_number(counters, TCP_SOCKETS) + row_number(counters, TCP_TIME_WAITS);
}

static void read_ports_of(Survey *survey, const Row *counters)
{
    PortCensus census = {survey_setting(survey, "net/ipv4/ip_local_port_range", 0),
                         survey_setting(survey, "net/ipv4/ip_local_port_range", 1)};
    if (!survey->collection->is_live || census.highest > UINT16_MAX) {
        return;
    }
    const uint64_t most = usable_ports(survey, &census);
    if (is_half_used(count_tcp_sockets(counters), most)) {
        const bool has_timestamps = survey_setting(survey, "net/ipv4/tcp_timestamps", 0) != 0;
        census.reuse = has_timestamps ? survey_setting(survey, "net/ipv4/tcp_tw_reuse", 0) : 0;
        diag_list(IPPROTO_TCP, ~(1U << TCP_LISTEN | 1U << TCP_SYN_RECV | 1U << TCP_CLOSE),
                  count_connection, &census);
        add_destinations(survey, &census, most);
        key_map_free(&census.destinations, free);
    }
    if (is_half_used(row_number(counters, TCP_UDP_SOCKETS), most) &&
        diag_list(IPPROTO_UDP, ~0U, count_udp_socket, &census)) {
        survey_add(survey, MOST_UDP_PORTS, census.udp_port_count, most);
    }
}

static uint64_t count_sockets(const Collection *, const Row *counters)
{
    return count_tcp_sockets(counters) + row_number(counters, TCP_UDP_SOCKETS);
}

static bool has_many_sockets(const Survey *survey, const Row *counters)
{
    return count_sockets(survey->collection, counters) >= LEAST_SOCKETS;
}

static void read_ports(void *, Survey *survey)
{
    survey_networks(survey, read_ports_of, has_many_sockets);
}

static uint64_t all_sockets(const Collection *collection)
{
    return sum_over_networks(collection, count_sockets);
}

const LimitSource port_limits = {read_ports, all_sockets, .microseconds_per_s = 3,
                                 .longest_rest_seconds = 60};
