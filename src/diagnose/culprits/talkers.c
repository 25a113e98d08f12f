#include "diagnose/culprits/talkers.h"

#include "diagnose/culprits/uses.h"
#include "diagnose/networks.h"
#include "tables/flow.h"
#include "tables/net.h"
#include "tables/socket.h"

// The kernel does not say which link a socket uses, but one with more traffic than this uses
// another.
static const double MOST_OF_LINK = 2;
// With less than this part of a link's traffic, the processes here are not what loads it.
static const double LEAST_TRACED = 0.25;

static const UseTable link_uses = {&flow_table, STEP_INTERFACES, FLOW_PID,       FLOW_START_TIME,
                                   FLOW_PARENT, &flow_peer,      FLOW_MANY_PEERS};

static void call_for_talkers(const Inquiry *inquiry)
{
    call_for_trace(inquiry, &link_uses);
    if (trace_state(inquiry, &link_uses) != TRACE_READY) {
        call_for(inquiry, STEP_INTERFACES, sockets_request());
    }
}

void tally_socket(Tally *tally, const Reading *socket, double amount)
{
    if (amount > 0) {
        tally_add(tally, process_with_pid(socket->sample, reading_number(socket, &socket_pid)),
                  amount);
    }
}

static const Field *rate_of_link(bool is_outgoing)
{
    return is_outgoing ? &net_tx_bytes_per_s : &net_rx_bytes_per_s;
}

static bool is_on_loopback(const Reading *socket)
{
    const char *local = reading_text(socket, &socket_local);
    return local != NULL && is_loopback_address(local);
}

// UDP counts no bytes, but what waits in the link's queue is charged to its socket, and so tells
// its part of the traffic.
static double traffic_of(const Reading *socket, const Reading *link, bool is_outgoing)
{
    if (row_number(socket->now, SOCKET_KIND) != SOCKET_UDP) {
        return reading_number(socket,
                              is_outgoing ? &socket_tx_bytes_per_s : &socket_rx_bytes_per_s);
    }
    // The two are read a moment apart, which is long enough for a burst.
    const double queued = reading_number(socket, &socket_send_queue_bytes);
    const double part =
        divide(queued, fmax(queued, reading_number(link, &net_qdisc_backlog_bytes)));
    return is_outgoing ? part * reading_number(link, &net_tx_bytes_per_s) : 0;
}

static void guess_from_sockets(const Inquiry *inquiry, Finding *finding, const Reading *link,
                               bool is_outgoing)
{
    const char *kind = reading_text(link, &net_kind);
    const bool is_loopback = kind != NULL && strcmp(kind, "loopback") == 0;
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    const Field *rate = rate_of_link(is_outgoing);
    const double carried_now =
        fmax(reading_number(link, rate),
             reading_number(sample_find(inquiry->latest, link->now->type, link->now->key), rate));
    Tally talkers = {};
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (share_namespace(socket, link) && (is_loopback || !is_on_loopback(socket))) {
            const double bytes_per_s = traffic_of(socket, link, is_outgoing);
            tally_socket(&talkers, socket,
                         bytes_per_s <= MOST_OF_LINK * carried_now ? bytes_per_s : 0);
        }
    }
    tally_drop_unless_explains(&talkers, reading_number(link, rate));
    talkers.is_inferred = true;
    blame_by_name(finding, &talkers, is_outgoing ? "The sender is" : "The receiver is");
}

// What a flow's process sends or receives through a link, which a link at the other end of the
// flow's veth sees the other way round.
static double bytes_through(const Reading *flow, const Reading *link, bool is_outgoing, bool sends)
{
    const bool is_in_that_direction =
        (sends == is_outgoing) != flow_is_reversed_on(flow->now, link->now);
    return is_in_that_direction && flow_uses_link(flow->now, link->now)
               ? reading_number(flow, sends ? &flow_tx_bytes_per_s : &flow_rx_bytes_per_s)
               : 0;
}

static double sent_out(const Reading *flow, const Reading *link)
{
    return bytes_through(flow, link, true, true);
}

static double sent_in(const Reading *flow, const Reading *link)
{
    return bytes_through(flow, link, false, true);
}

static double received_out(const Reading *flow, const Reading *link)
{
    return bytes_through(flow, link, true, false);
}

static double received_in(const Reading *flow, const Reading *link)
{
    return bytes_through(flow, link, false, false);
}

static double any_packets(const Reading *flow, const Reading *link)
{
    const bool is_own = !flow_is_reversed_on(flow->now, link->now);
    return is_own && flow_uses_link(flow->now, link->now)
               ? reading_number(flow, &flow_packets_per_s)
               : 0;
}

static bool is_mostly_udp(const Uses *traffic)
{
    double amount = 0;
    for (size_t index = 0; index < traffic->rows.count; index++) {
        const Use *use = &traffic->rows.items[index];
        const char *protocol = reading_text(use->row, &flow_protocol);
        amount += protocol != NULL && strcmp(protocol, "udp") == 0 ? use->amount : 0;
    }
    return 2 * amount > traffic->total;
}

static void blame_heaviest(Finding *finding, const Uses *traffic, double carried, bool are_senders)
{
    Tally talkers = tally_uses(traffic);
    talkers.total = fmax(talkers.total, carried);
    const Blame blamed = blame(finding, &talkers);
    const Use *main = main_use(traffic, finding->culprits);
    const char *peer = main != NULL ? reading_text(main->row, &flow_peer) : NULL;
    if (blamed.who[0] == '\0' || blamed.share_pct < LEAST_SHARE_PCT) {
        finding_clear_culprits(finding);
        buffer_append_string(&finding->summary, " No process makes much of that traffic.");
        return;
    }
    // Nobody has to ask for datagrams, so their receiver only suffers.
    if (!are_senders && is_mostly_udp(traffic)) {
        finding_clear_culprits(finding);
    }
    buffer_printf(&finding->summary, " %s of that traffic %s %s",
                  QUANTITY(UNIT_PERCENT, blamed.share_pct), are_senders ? "comes from" : "goes to",
                  blamed.who);
    if (peer != NULL) {
        buffer_printf(&finding->summary, ", %s %s", are_senders ? "sending to" : "from", peer);
    }
    buffer_append_byte(&finding->summary, '.');
}

// Where both ends are on this machine, the sender answers for the traffic.
static bool blame_traced(const Inquiry *inquiry, Finding *finding, const Reading *link,
                         double carried, bool is_outgoing, bool may_blame_senders)
{
    Uses traffic = uses_of(inquiry, &link_uses, link, is_outgoing ? sent_out : sent_in);
    const bool are_senders = may_blame_senders && 2 * traffic.total > carried;
    if (!are_senders) {
        uses_free(&traffic);
        traffic = uses_of(inquiry, &link_uses, link, is_outgoing ? received_out : received_in);
    }
    finding->is_traced = traffic.total > LEAST_TRACED * carried;
    if (finding->is_traced) {
        blame_heaviest(finding, &traffic, carried, are_senders);
    }
    uses_free(&traffic);
    return finding->is_traced;
}

// An ifb device counts only what has passed its queue, and a flood loses most of its packets there.
static double offered_bytes_per_s(const Reading *ifb)
{
    const double dropped_per_passed = divide(reading_number(ifb, &net_qdisc_drops_per_s),
                                             reading_number(ifb, &net_rx_packets_per_s));
    return reading_number(ifb, &net_rx_bytes_per_s) * (1 + known_or_zero(dropped_per_passed));
}

// An ifb device shapes what another link receives. NULL for any other, and where none fits.
static const Reading *link_shaped_by(const Reading *link)
{
    const char *kind = reading_text(link, &net_kind);
    const Readings *links = sample_table(link->sample, link->now->type);
    const double bytes = offered_bytes_per_s(link);
    Leaders fits = {};
    for (size_t index = 0; kind != NULL && strcmp(kind, "ifb") == 0 && index < links->count;
         index++) {
        const double its = reading_number(&links->items[index], &net_rx_bytes_per_s);
        const double fit = fmin(its / bytes, bytes / its);
        leaders_offer(&fits, &links->items[index],
                      &links->items[index] != link && share_namespace(&links->items[index], link) &&
                              fit * MOST_OF_LINK > 1
                          ? fit
                          : 0);
    }
    return fits.items[0].reading;
}

void blame_for_traffic(const Inquiry *inquiry, Finding *finding, const Reading *link,
                       bool is_outgoing)
{
    call_for_talkers(inquiry);
    const double carried = reading_number(link, rate_of_link(is_outgoing));
    const Reading *shaped = link_shaped_by(link);
    link = shaped != NULL ? shaped : link;
    is_outgoing &= shaped == NULL;
    if (trace_state(inquiry, &link_uses) != TRACE_READY) {
        guess_from_sockets(inquiry, finding, link, is_outgoing);
        return;
    }
    if (!blame_traced(inquiry, finding, link, carried, is_outgoing, shaped == NULL)) {
        buffer_printf(&finding->summary, " Little of that traffic is TCP or UDP of %s processes.",
                      namespace_of(link) == 0 ? "this machine's" : "its own");
    }
    if (finding->severity > SEVERITY_NOTE) {
        Uses others = uses_of(inquiry, &link_uses, link, any_packets);
        Tally users = tally_uses(&others);
        name_victims(finding, &users);
        uses_free(&others);
    }
}
