// The troubles of TCP and UDP, in each network namespace.
#include "diagnose/culprits/chain.h"
#include "diagnose/culprits/talkers.h"
#include "diagnose/networks.h"
#include "diagnose/rules/rules.h"
#include "tables/socket.h"
#include "tables/tcp.h"

#include <stdlib.h>

typedef struct Suspects {
    Tally owners;
    const Reading *worst; // NULL where no socket stands out
    size_t count;
} Suspects;

static Suspects suspects_among(const Inquiry *inquiry, const Reading *network, SocketKind kind,
                               double (*weigh)(const Reading *))
{
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    Suspects suspects = {};
    Leaders worst = {};
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (row_number(socket->now, SOCKET_KIND) == kind && share_namespace(socket, network)) {
            const double weight = weigh(socket);
            leaders_offer(&worst, socket, weight);
            suspects.count += weight > 0;
            tally_socket(&suspects.owners, socket, weight);
        }
    }
    suspects.worst = worst.items[0].reading;
    return suspects;
}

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

static double retransmits_of(const Reading *socket)
{
    return reading_number(socket, &socket_retransmits_per_s);
}

static const char *address_of(const Reading *socket, const Field *end, const char *otherwise)
{
    const char *address = reading_text(socket, end);
    return address != NULL ? address : otherwise;
}

// Asks for the sockets at the first sign, so that they are there once the symptom has lasted.
static bool shows(const Inquiry *inquiry, const Reading *network, Kind kind, const Field *field,
                  double threshold)
{
    if (reaches_for(inquiry, kind, network, reading_number(network, field), threshold)) {
        call_for(inquiry, STEP_TCP, sockets_request());
    }
    return averages(inquiry, kind, network, field, threshold);
}

static void report(const Inquiry *inquiry, const Reading *network, Finding *finding)
{
    finding->about = network;
    finding_place(finding, inquiry->latest, namespace_of(network));
    finding_report(inquiry, finding);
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
    if (!shows(inquiry, network, KIND_TCP_LISTEN_OVERFLOW, &tcp_listen_overflows_per_s,
               inquiry->limit->network_errors_per_s)) {
        return;
    }
    const Reading *tcp = recent_reading(inquiry, network);
    Suspects suspects = suspects_among(inquiry, network, SOCKET_LISTENER, overflow_of);
    Finding finding = finding_begin(KIND_TCP_LISTEN_OVERFLOW, SEVERITY_WARNING,
                                    address_of(suspects.worst, &socket_local, "a listener"));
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
    report(inquiry, network, &finding);
}

// That end's address without its port.
static Span host_at(const Reading *socket, const Field *end)
{
    const char *address = address_of(socket, end, ":");
    const char *colon = strrchr(address, ':');
    return (Span){address, colon != NULL ? (size_t)(colon - address) : 0};
}

static Span peer_address(const Reading *socket)
{
    return host_at(socket, &socket_peer);
}

// The share of the segments to that socket's peer that is sent again, if most retransmits are
// those.
static double lost_pct_to_peer_of(const Reading *network, const Reading *worst)
{
    const Readings *sockets = sample_table(worst->sample, &socket_table);
    const uint64_t peer = span_hash(peer_address(worst));
    double again = 0;
    double sent = 0;
    for (size_t index = 0; index < sockets->moved_count; index++) {
        const Reading *socket = moved_reading(sockets, index);
        if (share_namespace(socket, network) && span_hash(peer_address(socket)) == peer) {
            again += known_or_zero(reading_delta(socket, SOCKET_RETRANSMITS));
            sent += known_or_zero(reading_delta(socket, SOCKET_SEGMENTS_OUT));
        }
    }
    const double all_per_s = reading_number(network, &tcp_retransmits_per_s);
    return 2 * again > all_per_s * sockets->seconds ? 100 * divide(again, sent) : 0;
}

// The segments that one namespace has to send again.
typedef struct Loss {
    const Reading *network;
    Suspects suspects;
    double lost_pct;
    bool is_overall; // or else only on the way to one peer
} Loss;

typedef ARRAY_OF(Loss) Losses;

static bool face_each_other(const Reading *one, const Reading *other)
{
    return one != NULL && other != NULL &&
           !is_loopback_address(address_of(one, &socket_peer, "")) &&
           span_hash(peer_address(one)) == span_hash(host_at(other, &socket_local)) &&
           span_hash(peer_address(other)) == span_hash(host_at(one, &socket_local));
}

// A bad path between two namespaces makes both send again, and is one trouble.
static void add_loss(Losses *losses, Loss loss)
{
    for (size_t index = 0; index < losses->count; index++) {
        Suspects *known = &losses->items[index].suspects;
        if (face_each_other(known->worst, loss.suspects.worst)) {
            for (size_t place = 0; place < loss.suspects.owners.entries.count; place++) {
                const Leader *owner = &loss.suspects.owners.entries.items[place];
                tally_add(&known->owners, owner->reading, owner->score);
            }
            tally_free(&loss.suspects.owners);
            return;
        }
    }
    ARRAY_PUSH(losses, loss);
}

static void look_for_loss(const Inquiry *inquiry, const Reading *network, Losses *losses)
{
    const Thresholds *limit = inquiry->limit;
    if (!shows(inquiry, network, KIND_TCP_RETRANSMITS, &tcp_retransmits_per_s,
               limit->lost_packets_per_s)) {
        return;
    }
    Suspects suspects = suspects_among(inquiry, network, SOCKET_CONNECTION, retransmits_of);
    const double overall_pct =
        reading_number(recent_reading(inquiry, network), &tcp_retransmit_pct);
    const bool is_overall = reaches_for(
        inquiry, KIND_TCP_RETRANSMITS, network,
        fmin(overall_pct, reading_number(network, &tcp_retransmit_pct)), limit->retransmit_pct);
    // Much healthy traffic can hide the loss on the way to one peer.
    const double lost_pct = is_overall               ? overall_pct
                            : suspects.worst != NULL ? lost_pct_to_peer_of(network, suspects.worst)
                                                     : 0;
    if (reaches_for(inquiry, KIND_TCP_RETRANSMITS, network, lost_pct, limit->retransmit_pct)) {
        add_loss(losses, (Loss){network, suspects, lost_pct, is_overall});
    } else {
        tally_free(&suspects.owners);
    }
}

static void report_loss(const Inquiry *inquiry, Loss *loss)
{
    const Reading *tcp = recent_reading(inquiry, loss->network);
    const Reading *worst = loss->suspects.worst;
    // Unanswered attempts to connect say more about the peer than about the path.
    const bool is_connecting = 2 * reading_number(tcp, &tcp_syn_retransmits_per_s) >
                               reading_number(tcp, &tcp_retransmits_per_s);
    Finding finding = finding_begin(
        KIND_TCP_RETRANSMITS,
        severity_if(!is_connecting && loss->lost_pct >= inquiry->limit->critical_loss_pct),
        address_of(worst, &socket_peer, "TCP"));
    const Span peer = loss->is_overall ? span_of("") : peer_address(worst);
    buffer_printf(&finding.summary, "TCP sends %s of its segments%s%.*s again%s.",
                  QUANTITY(UNIT_PERCENT, loss->lost_pct), loss->is_overall ? "" : " to ",
                  (int)peer.length, peer.bytes, is_connecting ? ", mostly to connect" : "");
    finding_cite(&finding, "retransmits", tcp, &tcp_retransmits_per_s);
    finding_cite(&finding, "timeouts", tcp, &tcp_timeouts_per_s);
    finding_cite_text(&finding, "most to", reading_text(worst, &socket_peer));
    finding_cite(&finding, "round trip", worst, &socket_rtt_seconds);
    const Blame victims = name_victims(&finding, &loss->suspects.owners);
    if (victims.who[0] != '\0') {
        buffer_printf(&finding.summary, " Hit hardest: %s.", victims.who);
    }
    finding_advise(&finding, "Packets are lost on the way or at the peer. See the connections with "
                             "ss -tin, and the path with mtr.");
    report(inquiry, loss->network, &finding);
}

static void judge_udp_readers(const Inquiry *inquiry, const Reading *network)
{
    const Thresholds *limit = inquiry->limit;
    if (!shows(inquiry, network, KIND_UDP_DROPS, &tcp_udp_rx_drops_per_s,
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
                                    address_of(suspects.worst, &socket_local, "a socket"));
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
    report(inquiry, network, &finding);
}

static void judge_udp_senders(const Inquiry *inquiry, const Reading *network)
{
    if (!shows(inquiry, network, KIND_UDP_DROPS, &tcp_udp_tx_drops_per_s,
               inquiry->limit->lost_packets_per_s)) {
        return;
    }
    const Reading *tcp = recent_reading(inquiry, network);
    Suspects suspects = suspects_among(inquiry, network, SOCKET_UDP, unsent_bytes_of);
    Finding finding = finding_begin(KIND_UDP_DROPS, SEVERITY_WARNING,
                                    address_of(suspects.worst, &socket_local, "UDP"));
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
    report(inquiry, network, &finding);
}

void judge_transport(const Inquiry *inquiry)
{
    Losses losses = {};
    size_t cursor = 0;
    for (const Reading *network; (network = next_network(inquiry->latest, &cursor)) != NULL;) {
        judge_listeners(inquiry, network);
        look_for_loss(inquiry, network, &losses);
        // They share a finding: the graver tells it, and of equals the later.
        judge_udp_senders(inquiry, network);
        judge_udp_readers(inquiry, network);
    }
    for (size_t index = 0; index < losses.count; index++) {
        report_loss(inquiry, &losses.items[index]);
    }
    free(losses.items);
}
