#include "diagnose/culprits/chain.h"
#include "diagnose/culprits/talkers.h"
#include "diagnose/rules/rules.h"
#include "tables/socket.h"
#include "tables/tcp.h"

typedef struct Suspects {
    Tally owners;
    const Reading *worst; // NULL where no socket stands out
    size_t count;
} Suspects;

static Suspects suspects_among(const Inquiry *inquiry, SocketKind kind,
                               double (*weigh)(const Reading *))
{
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    Suspects suspects = {};
    Leaders worst = {};
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (row_number(socket->now, SOCKET_KIND) == kind) {
            const double weight = weigh(socket);
            leaders_offer(&worst, socket, weight);
            suspects.count += weight > 0;
            tally_socket(&suspects.owners, socket, weight);
        }
    }
    suspects.worst = worst.items[0].reading;
    return suspects;
}

// A full queue gives a socket away at first sight, before its drops have a rate.
static double overflow_of(const Reading *listener)
{
    const bool is_full =
        reading_number(listener, &socket_accept_queue) > reading_number(listener, &socket_backlog);
    return known_or_zero(reading_number(listener, &socket_drops_per_s)) + is_full;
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
static bool shows(const Inquiry *inquiry, Kind kind, const Field *field, double threshold)
{
    if (reaches(inquiry, kind, sample_number(inquiry->latest, field), threshold)) {
        call_for(inquiry, STEP_TCP, sockets_request());
    }
    return averages(inquiry, kind, NULL, field, threshold);
}

static void name_owner(Finding *finding, Suspects *suspects, const char *lead)
{
    blame_by_name(finding, &suspects->owners, lead);
    if (suspects->worst != NULL && !reading_knows(suspects->worst, &socket_pid)) {
        finding_cite(finding, "the socket's user id", suspects->worst, &socket_uid);
    }
}

static void judge_listeners(const Inquiry *inquiry)
{
    if (!shows(inquiry, KIND_TCP_LISTEN_OVERFLOW, &tcp_listen_overflows_per_s,
               inquiry->limit->network_errors_per_s)) {
        return;
    }
    const Reading *tcp = sample_only(recent_period(inquiry), &tcp_table);
    Suspects suspects = suspects_among(inquiry, SOCKET_LISTENER, overflow_of);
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
    finding_report(inquiry, &finding);
}

static Span peer_address(const Reading *socket)
{
    const char *peer = address_of(socket, &socket_peer, ":");
    return (Span){peer, (size_t)(strrchr(peer, ':') != NULL ? strrchr(peer, ':') - peer : 0)};
}

// The share of the segments to that socket's peer that is sent again, if most retransmits are
// those.
static double lost_pct_to_peer_of(const Reading *worst)
{
    const Readings *sockets = sample_table(worst->sample, &socket_table);
    const uint64_t peer = span_hash(peer_address(worst));
    double again = 0;
    double sent = 0;
    for (size_t index = 0; index < sockets->moved_count; index++) {
        const Reading *socket = moved_reading(sockets, index);
        if (span_hash(peer_address(socket)) == peer) {
            again += known_or_zero(reading_delta(socket, SOCKET_RETRANSMITS));
            sent += known_or_zero(reading_delta(socket, SOCKET_SEGMENTS_OUT));
        }
    }
    const double all_per_s = sample_number(worst->sample, &tcp_retransmits_per_s);
    return 2 * again > all_per_s * sockets->seconds ? 100 * divide(again, sent) : 0;
}

static void judge_retransmits(const Inquiry *inquiry)
{
    const Thresholds *limit = inquiry->limit;
    if (!shows(inquiry, KIND_TCP_RETRANSMITS, &tcp_retransmits_per_s, limit->lost_packets_per_s)) {
        return;
    }
    const Reading *tcp = sample_only(recent_period(inquiry), &tcp_table);
    Suspects suspects = suspects_among(inquiry, SOCKET_CONNECTION, retransmits_of);
    const double overall_pct = reading_number(tcp, &tcp_retransmit_pct);
    const bool is_overall =
        reaches(inquiry, KIND_TCP_RETRANSMITS,
                fmin(overall_pct, sample_number(inquiry->latest, &tcp_retransmit_pct)),
                limit->retransmit_pct);
    // Much healthy traffic can hide the loss on the way to one peer.
    const double lost_pct = is_overall               ? overall_pct
                            : suspects.worst != NULL ? lost_pct_to_peer_of(suspects.worst)
                                                     : 0;
    if (!reaches(inquiry, KIND_TCP_RETRANSMITS, lost_pct, limit->retransmit_pct)) {
        tally_free(&suspects.owners);
        return;
    }
    // Unanswered attempts to connect say more about the peer than about the path.
    const bool is_connecting = 2 * reading_number(tcp, &tcp_syn_retransmits_per_s) >
                               reading_number(tcp, &tcp_retransmits_per_s);
    Finding finding = finding_begin(
        KIND_TCP_RETRANSMITS, severity_if(!is_connecting && lost_pct >= limit->critical_loss_pct),
        address_of(suspects.worst, &socket_peer, "TCP"));
    const Span peer = is_overall ? span_of("") : peer_address(suspects.worst);
    buffer_printf(&finding.summary, "TCP sends %s of its segments%s%.*s again%s.",
                  QUANTITY(UNIT_PERCENT, lost_pct), is_overall ? "" : " to ", (int)peer.length,
                  peer.bytes, is_connecting ? ", mostly to connect" : "");
    finding_cite(&finding, "retransmits", tcp, &tcp_retransmits_per_s);
    finding_cite(&finding, "timeouts", tcp, &tcp_timeouts_per_s);
    finding_cite_text(&finding, "most to", reading_text(suspects.worst, &socket_peer));
    finding_cite(&finding, "round trip", suspects.worst, &socket_rtt_seconds);
    const Blame victims = name_victims(&finding, &suspects.owners);
    if (victims.who[0] != '\0') {
        buffer_printf(&finding.summary, " Hit hardest: %s.", victims.who);
    }
    finding_advise(&finding, "Packets are lost on the way or at the peer. See the connections with "
                             "ss -tin, and the path with mtr.");
    finding_report(inquiry, &finding);
}

static double udp_lost_pct(const Sample *sample, const Field *drops, const Field *passed)
{
    const double dropped = sample_number(sample, drops);
    return 100 * divide(dropped, dropped + known_or_zero(sample_number(sample, passed)));
}

static void judge_udp_readers(const Inquiry *inquiry)
{
    const Thresholds *limit = inquiry->limit;
    if (!shows(inquiry, KIND_UDP_DROPS, &tcp_udp_rx_drops_per_s, limit->lost_packets_per_s)) {
        return;
    }
    const double lost_pct =
        udp_lost_pct(recent_period(inquiry), &tcp_udp_rx_drops_per_s, &tcp_udp_rx_datagrams_per_s);
    const Severity severity = reaches(inquiry, KIND_UDP_DROPS, lost_pct, limit->drop_pct)
                                  ? severity_if(lost_pct >= limit->critical_loss_pct)
                                  : SEVERITY_NOTE;
    Suspects suspects = suspects_among(inquiry, SOCKET_UDP, udp_overflow_of);
    Finding finding = finding_begin(KIND_UDP_DROPS, severity,
                                    address_of(suspects.worst, &socket_local, "a socket"));
    buffer_printf(&finding.summary, "The buffer of %s is full: %s of incoming UDP is lost.",
                  buffer_string(&finding.subject), QUANTITY(UNIT_PERCENT, lost_pct));
    finding_count_others(&finding, suspects.count, "socket");
    const Reading *tcp = sample_only(recent_period(inquiry), &tcp_table);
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
    finding_report(inquiry, &finding);
}

static void judge_udp_senders(const Inquiry *inquiry)
{
    if (!shows(inquiry, KIND_UDP_DROPS, &tcp_udp_tx_drops_per_s,
               inquiry->limit->lost_packets_per_s)) {
        return;
    }
    const Reading *tcp = sample_only(recent_period(inquiry), &tcp_table);
    Suspects suspects = suspects_among(inquiry, SOCKET_UDP, unsent_bytes_of);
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
    finding_report(inquiry, &finding);
}

void judge_transport(const Inquiry *inquiry)
{
    judge_listeners(inquiry);
    judge_retransmits(inquiry);
    // They share a finding: the graver tells it, and of equals the later.
    judge_udp_senders(inquiry);
    judge_udp_readers(inquiry);
}
