// Listeners and UDP sockets that overflow, in each network namespace.
#include "diagnose/culprits/chain.h"
#include "diagnose/culprits/talkers.h"
#include "diagnose/networks.h"
#include "diagnose/rules/rules.h"
#include "diagnose/rules/socket_suspects.h"
#include "tables/socket.h"
#include "tables/tcp.h"

// A full queue gives a socket away at first sight, before its drops have a rate. Where the backlog
// is hidden, the longest queue has to.
static double overflow_of(const Reading *listener)
{
    const double queued = reading_number(listener, &socket_accept_queue);
    if (!reading_knows(listener, &socket_backlog)) {
        return queued;
    }
    return known_or_zero(reading_number(listener, &socket_drops_per_s)) +
           (queued > reading_number(listener, &socket_backlog));
}

static double udp_overflow_of(const Reading *socket)
{
    const double drops = reading_number(socket, &socket_drops_per_s);
    return !isnan(drops) ? drops
                         : (reading_number(socket, &socket_drops_ever) > 0) *
                               reading_number(socket, &socket_receive_queue_pct) / 100;
}

static double unsent_bytes_of(const Reading *socket)
{
    return reading_number(socket, &socket_send_queue_bytes);
}

static void name_owner(Finding *finding, Suspects *suspects, const char *lead)
{
    blame_by_name(finding, &suspects->owners, lead);
    if (suspects->worst != NULL && !reading_knows(suspects->worst, &socket_pid)) {
        finding_cite(finding, "the socket's user id", suspects->worst, &socket_uid);
    }
}

static void judge_listeners(const Inquiry *inquiry, const Reading *network)
{
    if (!network_shows(inquiry, network, KIND_TCP_LISTEN_OVERFLOW, &tcp_listen_overflows_per_s,
                       inquiry->limit->network_errors_per_s)) {
        return;
    }
    const Reading *tcp = recent_reading(inquiry, network);
    Suspects suspects = suspects_among(inquiry, network, SOCKET_LISTENER, overflow_of);
    Finding finding = finding_begin(KIND_TCP_LISTEN_OVERFLOW, SEVERITY_WARNING,
                                    socket_address(suspects.worst, &socket_local, "a listener"));
    buffer_printf(&finding.summary,
                  "The accept queue of %s is full: it turns away %s connections a second.",
                  buffer_string(&finding.subject),
                  QUANTITY(UNIT_NUMBER, reading_number(tcp, &tcp_listen_overflows_per_s)));
    finding_count_others(&finding, suspects.count, "listener");
    finding_cite(&finding, "overflows", tcp, &tcp_listen_overflows_per_s);
    finding_cite(&finding, "queued", suspects.worst, &socket_accept_queue);
    finding_cite(&finding, "backlog", suspects.worst, &socket_backlog);
    finding_cite(&finding, "accepted by all listeners", tcp, &tcp_passive_opens_per_s);
    if (blame_behind_listener(inquiry, &finding, suspects.worst)) {
        tally_free(&suspects.owners);
        finding.next_step = NEXT_WHY;
    } else {
        name_owner(&finding, &suspects, "Too slow to accept:");
        finding.next_step = NEXT_WAITS;
    }
    if (finding.process == NULL) {
        finding_suggest(&finding, "Find the server: ss -ltnp, as root.");
    }
    finding_advise(&finding, "A longer backlog and net.core.somaxconn help only with bursts.");
    report_in_network(inquiry, network, &finding);
}

static void judge_udp_readers(const Inquiry *inquiry, const Reading *network)
{
    const Thresholds *limit = inquiry->limit;
    if (!network_shows(inquiry, network, KIND_UDP_DROPS, &tcp_udp_rx_drops_per_s,
                       limit->lost_packets_per_s)) {
        return;
    }
    const Reading *tcp = recent_reading(inquiry, network);
    const double dropped = reading_number(tcp, &tcp_udp_rx_drops_per_s);
    const double delivered = known_or_zero(reading_number(tcp, &tcp_udp_rx_datagrams_per_s));
    const double lost_pct = 100 * divide(dropped, dropped + delivered);
    const Severity severity =
        reaches_for(inquiry, KIND_UDP_DROPS, network, lost_pct, limit->drop_pct)
            ? severity_if(lost_pct >= limit->critical_loss_pct)
            : SEVERITY_NOTE;
    Suspects suspects = suspects_among(inquiry, network, SOCKET_UDP, udp_overflow_of);
    Finding finding = finding_begin(KIND_UDP_DROPS, severity,
                                    socket_address(suspects.worst, &socket_local, "a socket"));
    buffer_printf(&finding.summary, "The buffer of %s is full: %s of incoming UDP is lost.",
                  buffer_string(&finding.subject), QUANTITY(UNIT_PERCENT, lost_pct));
    finding_count_others(&finding, suspects.count, "socket");
    finding_cite(&finding, "dropped", tcp, &tcp_udp_rx_drops_per_s);
    finding_cite(&finding, "delivered", tcp, &tcp_udp_rx_datagrams_per_s);
    finding_cite(&finding, "unread", suspects.worst, &socket_receive_queue_bytes);
    finding_cite(&finding, "buffer", suspects.worst, &socket_receive_buffer_bytes);
    name_owner(&finding, &suspects, "Too slow to read:");
    finding.next_step = NEXT_WAITS;
    if (finding.process == NULL) {
        finding_suggest(&finding, "Find the reader: ss -uanpm, as root.");
    }
    finding_advise(&finding,
                   "A larger buffer (SO_RCVBUF, net.core.rmem_max) helps only with bursts.");
    report_in_network(inquiry, network, &finding);
}

static void judge_udp_senders(const Inquiry *inquiry, const Reading *network)
{
    if (!network_shows(inquiry, network, KIND_UDP_DROPS, &tcp_udp_tx_drops_per_s,
                       inquiry->limit->lost_packets_per_s)) {
        return;
    }
    const Reading *tcp = recent_reading(inquiry, network);
    Suspects suspects = suspects_among(inquiry, network, SOCKET_UDP, unsent_bytes_of);
    Finding finding = finding_begin(KIND_UDP_DROPS, SEVERITY_WARNING,
                                    socket_address(suspects.worst, &socket_local, "UDP"));
    buffer_printf(&finding.summary,
                  "Outgoing UDP finds its queue full: %s datagrams a second are lost.",
                  QUANTITY(UNIT_COUNT, reading_number(tcp, &tcp_udp_tx_drops_per_s)));
    finding_cite(&finding, "dropped", tcp, &tcp_udp_tx_drops_per_s);
    finding_cite(&finding, "sent", tcp, &tcp_udp_tx_datagrams_per_s);
    // In a queue that another fills, datagrams wait however few they are.
    if (episodes_have(inquiry->episodes, KIND_NET_DROPS)) {
        tally_free(&suspects.owners);
    }
    suspects.owners.is_inferred = true;
    name_owner(&finding, &suspects, "The main sender is");
    finding_advise(&finding, "Pace the sender, or look at the link's queue: tc -s qdisc show.");
    report_in_network(inquiry, network, &finding);
}

void judge_transport(const Inquiry *inquiry)
{
    size_t cursor = 0;
    for (const Reading *network; (network = next_network(inquiry->latest, &cursor)) != NULL;) {
        judge_listeners(inquiry, network);
        // They share a finding: the graver tells it, and of equals the later.
        judge_udp_senders(inquiry, network);
        judge_udp_readers(inquiry, network);
    }
}
