// Segments that TCP has to send again, in each network namespace.
#include "diagnose/networks.h"
#include "diagnose/rules/rules.h"
#include "diagnose/rules/socket_suspects.h"
#include "tables/tcp.h"

#include <stdlib.h>

static double retransmits_of(const Reading *socket)
{
    return reading_number(socket, &socket_retransmits_per_s);
}

// That end's address without its port.
static Span host_at(const Reading *socket, const Field *end)
{
    const char *address = socket_address(socket, end, ":");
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
           !is_loopback_address(socket_address(one, &socket_peer, "")) &&
           span_hash(peer_address(one)) == span_hash(host_at(other, &socket_local)) &&
           span_hash(peer_address(other)) == span_hash(host_at(one, &socket_local));
}

static bool is_told(const Inquiry *inquiry, const Reading *network)
{
    return network != NULL && episodes_have_about(inquiry->episodes, KIND_TCP_RETRANSMITS, network);
}

static void absorb(Loss *teller, Loss *other)
{
    const Tally *owners = &other->suspects.owners;
    for (size_t index = 0; index < owners->entries.count; index++) {
        tally_add(&teller->suspects.owners, owners->entries.items[index].reading,
                  owners->entries.items[index].score);
    }
    tally_free(&other->suspects.owners);
}

// A bad path between two namespaces makes both send again. It is one trouble, which the end that
// told of it first goes on telling.
static void add_loss(const Inquiry *inquiry, Losses *losses, Loss loss)
{
    for (size_t index = 0; index < losses->count; index++) {
        Loss *known = &losses->items[index];
        if (!face_each_other(known->suspects.worst, loss.suspects.worst)) {
            continue;
        }
        if (is_told(inquiry, loss.network) && !is_told(inquiry, known->network)) {
            absorb(&loss, known);
            *known = loss;
        } else {
            absorb(known, &loss);
        }
        return;
    }
    ARRAY_PUSH(losses, loss);
}

static bool has_loss(const Losses *losses, const Reading *network)
{
    for (size_t index = 0; index < losses->count; index++) {
        if (losses->items[index].network == network) {
            return true;
        }
    }
    return false;
}

// Whether the other end has a finding that is being held through a lull.
static bool is_held_by_peer(const Inquiry *inquiry, const Losses *losses, const Loss *loss)
{
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (!share_namespace(socket, loss->network) &&
            face_each_other(loss->suspects.worst, socket)) {
            const Reading *peer = network_counters(inquiry->latest, namespace_of(socket));
            return is_told(inquiry, peer) && !has_loss(losses, peer);
        }
    }
    return false;
}

static void look_for_loss(const Inquiry *inquiry, const Reading *network, Losses *losses)
{
    const Thresholds *limit = inquiry->limit;
    if (!network_shows(inquiry, network, KIND_TCP_RETRANSMITS, &tcp_retransmits_per_s,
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
        add_loss(inquiry, losses, (Loss){network, suspects, lost_pct, is_overall});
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
        socket_address(worst, &socket_peer, "TCP"));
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
    report_in_network(inquiry, loss->network, &finding);
}

void judge_retransmits(const Inquiry *inquiry)
{
    Losses losses = {};
    size_t cursor = 0;
    for (const Reading *network; (network = next_network(inquiry->latest, &cursor)) != NULL;) {
        look_for_loss(inquiry, network, &losses);
    }
    for (size_t index = 0; index < losses.count; index++) {
        Loss *loss = &losses.items[index];
        if (is_told(inquiry, loss->network) || !is_held_by_peer(inquiry, &losses, loss)) {
            report_loss(inquiry, loss);
        }
        tally_free(&loss->suspects.owners);
    }
    free(losses.items);
}
