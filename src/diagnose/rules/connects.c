// Connects that keep failing. The clients are victims, and only a local listener can be at fault.
#include "diagnose/culprits/chain.h"
#include "diagnose/culprits/talkers.h"
#include "diagnose/limits/peers.h"
#include "diagnose/limits/refusals.h"
#include "diagnose/networks.h"
#include "diagnose/rules/rules.h"
#include "tables/collector.h"
#include "tables/connect.h"
#include "tables/limit.h"
#include "tables/netns.h"
#include "tables/socket.h"

// A client that has sent its SYN so often has outwaited any health check.
static const double MANY_RETRANSMITS = 6;
static const double NEARLY_ALL = 0.9;

static const struct {
    const char *fate;
    const char *label;
    const char *advice;
} wordings[FAILURE_COUNT] = {
    [FAILURE_REFUSED] = {"are refused", "refused",
                         "Nothing listens there, or a firewall rejects them: see whether the "
                         "service runs, and on which address."},
    [FAILURE_UNANSWERED] = {"get no answer", "timed out",
                            "The host is down or overloaded, or a firewall drops them."},
    [FAILURE_UNREACHABLE] = {"find it unreachable", "unreachable",
                             "The host is down, or a router or firewall has no way to it."},
    [FAILURE_PORTLESS] = {"find no free local port", "without a port",
                          "Reuse connections, or widen net.ipv4.ip_local_port_range."},
};

static double events_within(const Inquiry *inquiry, const Reading *network, const Field *rate,
                            double seconds)
{
    Series series = window_series(inquiry->window, network, rate,
                                  window_count_within(inquiry->window, seconds));
    const double mean = bucket_mean(series_whole(&series));
    series_free(&series);
    return round(known_or_zero(mean) * window_seconds_within(inquiry->window, seconds));
}

// The counters do not tell of a client that gives up within a second, except by its silence.
// Starting the trace is expensive, so a lone failure does not, and a few keep it running.
static bool counters_call_for_trace(const Inquiry *inquiry, const Reading *network)
{
    const bool is_tracing = trace_state(inquiry, &connect_uses) != TRACE_ABSENT;
    if (reading_number(network, &tcp_active_opens_per_s) >
        reading_number(network, &tcp_rx_segments_per_s)) {
        return true;
    }
    if (!is_tracing && !(reading_number(network, &tcp_failed_opens_per_s) > 0) &&
        !(reading_number(network, &tcp_syn_retransmits_per_s) > 0)) {
        return false;
    }
    const double seconds = inquiry->limit->search_seconds;
    return events_within(inquiry, network, &tcp_failed_opens_per_s, seconds) +
               events_within(inquiry, network, &tcp_syn_retransmits_per_s, seconds) >=
           (is_tracing ? 1 : inquiry->limit->failed_connects);
}

static bool any_counters_call_for_trace(const Inquiry *inquiry)
{
    size_t cursor = 0;
    for (const Reading *network; (network = next_network(inquiry->latest, &cursor)) != NULL;) {
        if (counters_call_for_trace(inquiry, network)) {
            return true;
        }
    }
    return false;
}

static bool trace_shows_failures(const Sample *sample, bool *has_unknown_clients)
{
    const Readings *connects = sample_table(sample, &connect_table);
    bool has_failures = false;
    for (size_t index = 0; index < connects->moved_count; index++) {
        const Reading *connect = moved_reading(connects, index);
        const bool has_failed = failures_of(connect) > 0;
        has_failures |= has_failed;
        *has_unknown_clients |= has_failed && !row_knows(connect->now, CONNECT_PID);
    }
    return has_failures;
}

// The socket table may be old, and then only fresh retransmits show that they still wait.
static bool any_socket_waits(const Inquiry *inquiry)
{
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (waits_for_answer(socket) &&
            (!sockets->is_repeated ||
             events_within(inquiry, network_counters(inquiry->latest, namespace_of(socket)),
                           &tcp_syn_retransmits_per_s, inquiry->limit->hold_seconds) > 0)) {
            return true;
        }
    }
    return false;
}

static bool keeps_failing(const Inquiry *inquiry, const PeerConnects *peer)
{
    const double failures = all_failures(peer->failures);
    const double waits = peer->failures[FAILURE_UNANSWERED] + peer->waiting;
    const double failing_now = peer->fresh_failures + peer->waiting;
    const bool are_enough = failures + peer->waiting + waits >= inquiry->limit->failed_connects ||
                            peer->most_retransmits >= MANY_RETRANSMITS;
    const bool has_lasted = failures > peer->fresh_failures || peer->waiting > 0;
    return are_enough && has_lasted &&
           100 * divide(failing_now, failing_now + peer->fresh_successes) >=
               inquiry->limit->critical_loss_pct;
}

static ConnectFailure main_failure(const PeerConnects *peer)
{
    ConnectFailure found = FAILURE_UNANSWERED;
    double most = peer->failures[found] + peer->waiting;
    for (ConnectFailure failure = 0; failure < FAILURE_COUNT; failure++) {
        found = peer->failures[failure] > most ? failure : found;
        most = fmax(most, peer->failures[failure]);
    }
    return found;
}

// Whether the rule for limits tells of it, with the figures and the holders.
static bool has_port_limit(const Sample *sample, const PeerConnects *peer)
{
    const Readings *limits = sample_table(sample, &limit_table);
    // ADDRESS:* stands for any port.
    const size_t length = strlen(peer->address);
    const size_t compared = port_of(peer->address) == 0 ? length - 1 : length + 1;
    for (size_t index = 0; index < limits->count; index++) {
        const Row *limit = limits->items[index].now;
        const char *address = row_text(limit, LIMIT_SUBJECT);
        if (row_number(limit, LIMIT_ID) == MOST_TCP_PORTS && address != NULL &&
            row_number(limit, LIMIT_NAMESPACE) == peer->network &&
            strncmp(address, peer->address, compared) == 0) {
            return true;
        }
    }
    return false;
}

// The connections in its queue tell which addresses a listener's namespace has.
static bool is_reached_at(const Reading *listener, const char *address)
{
    const Readings *sockets = sample_table(listener->sample, &socket_table);
    for (const Reading *socket = sockets->items; socket < sockets->items + sockets->count;
         socket++) {
        const char *local = reading_text(socket, &socket_local);
        if (local != NULL && strcmp(local, address) == 0 && share_namespace(socket, listener)) {
            return true;
        }
    }
    return false;
}

static bool is_full_listener_for(const Reading *socket, const PeerConnects *peer)
{
    const char *local = reading_text(socket, &socket_local);
    if (local == NULL || port_of(local) != port_of(peer->address) ||
        !(reading_number(socket, &socket_accept_queue) > reading_number(socket, &socket_backlog))) {
        return false;
    }
    const bool takes_any = listens_on_any_address(socket);
    const bool has_address = strcmp(local, peer->address) == 0;
    if (is_loopback_address(peer->address)) {
        return namespace_of(socket) == peer->network && (has_address || takes_any);
    }
    return has_address || (takes_any && is_reached_at(socket, peer->address));
}

static void blame_full_listener(const Inquiry *inquiry, Finding *finding, const PeerConnects *peer)
{
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    const Reading *listener = NULL;
    Tally servers = {};
    for (size_t index = 0; index < sockets->count; index++) {
        if (is_full_listener_for(&sockets->items[index], peer)) {
            listener = &sockets->items[index];
            tally_socket(&servers, listener, 1);
        }
    }
    if (blame_behind_listener(inquiry, finding, listener)) {
        tally_free(&servers);
    } else {
        blame_by_name(finding, &servers, "Too slow to accept:");
    }
}

static void report(const Inquiry *inquiry, PeerConnects *peer, ConnectFailure failure)
{
    const Kind kind = failure == FAILURE_PORTLESS ? KIND_LIMIT_PORTS : KIND_TCP_CONNECT_FAILED;
    const double seconds = window_seconds_within(inquiry->window, inquiry->limit->search_seconds);
    Finding finding = finding_begin(kind, SEVERITY_WARNING, peer->address);
    finding.variant = failure == FAILURE_PORTLESS ? MOST_TCP_PORTS : 0;
    finding.magnitude = all_failures(peer->failures) + peer->waiting;
    buffer_printf(&finding.summary, "%s to %s %s.",
                  peer->fresh_successes > 0 ? "Some connects" : "Connects", peer->address,
                  wordings[failure].fate);
    if (failure == FAILURE_UNANSWERED) {
        blame_full_listener(inquiry, &finding, peer);
    }
    const Blame clients = name_victims(&finding, &peer->clients);
    if (clients.who[0] != '\0') {
        buffer_printf(&finding.summary, " %s come from %s%s%s.",
                      finding.is_traced ? "The connects" : "They", clients.who,
                      peer->program != NULL ? ", by way of " : "",
                      peer->program != NULL ? peer->program : "");
    } else if (peer->waiting == 0) {
        finding_suggest(&finding, "To see the client, run usetop as root.");
    }
    for (size_t each = 0; each < FAILURE_COUNT; each++) {
        finding_cite_number(&finding, wordings[each].label, UNIT_PER_SECOND,
                            peer->failures[each] > 0 ? divide(peer->failures[each], seconds) : NAN);
    }
    finding_cite_number(&finding, "still waiting", UNIT_COUNT,
                        peer->waiting > 0 ? peer->waiting : NAN);
    finding_cite_number(&finding, "network namespace", UNIT_ID,
                        peer->network != 0 ? (double)peer->network : NAN);
    finding_advise(&finding, wordings[failure].advice);
    finding_place(&finding, inquiry->latest, peer->network);
    finding_report(inquiry, &finding);
}

static bool is_trace_confined(const Sample *sample)
{
    const Reading *tracer =
        sample_find(sample, &collector_table, (Key){span_hash(span_of("connects"))});
    const char *method = reading_text(tracer, &collector_method);
    return method != NULL && strcmp(method, "sock_diag") == 0;
}

// Without BPF only its counters tell of another namespace. They cannot show a client that turns to
// the other address family, so nearly all connects have to fail.
static void judge_by_counters(const Inquiry *inquiry, const Reading *network)
{
    const double seconds = inquiry->limit->search_seconds;
    const double failures = events_within(inquiry, network, &tcp_failed_opens_per_s, seconds);
    const double connects = events_within(inquiry, network, &tcp_active_opens_per_s, seconds);
    if (failures < inquiry->limit->failed_connects ||
        failures <= reading_delta(network, TCP_FAILED_OPENS) || connects == 0 ||
        failures < NEARLY_ALL * connects) {
        return;
    }
    Finding finding = finding_begin(KIND_TCP_CONNECT_FAILED, SEVERITY_WARNING, "a peer");
    finding.magnitude = failures;
    buffer_printf(&finding.summary, "Connects fail: %s of the last %s.",
                  QUANTITY(UNIT_COUNT, fmin(failures, connects)), QUANTITY(UNIT_COUNT, connects));
    finding_cite(&finding, "failed", network, &tcp_failed_opens_per_s);
    finding_suggest(&finding, "To see the client and its peer, run usetop as root.");
    finding_place(&finding, inquiry->latest, namespace_of(network));
    finding_report(inquiry, &finding);
}

static void judge_untraced_networks(const Inquiry *inquiry)
{
    const Readings *networks = sample_table(inquiry->latest, &netns_table);
    for (size_t index = 0; index < networks->moved_count; index++) {
        const Reading *network = moved_reading(networks, index);
        if (reading_number(network, &tcp_failed_opens_per_s) > 0 &&
            is_trace_confined(inquiry->latest)) {
            judge_by_counters(inquiry, network);
        }
    }
}

void judge_connects(const Inquiry *inquiry)
{
    bool has_unknown_clients = false;
    const bool has_failures = trace_shows_failures(inquiry->latest, &has_unknown_clients);
    const bool has_waiting = any_socket_waits(inquiry);
    const bool is_suspected = has_failures || has_waiting || any_counters_call_for_trace(inquiry);
    // A check also looks into the namespaces that come and go between two samples.
    if (is_suspected || (inquiry->may_end_soon && inquiry->recording == NULL)) {
        call_for_trace(inquiry, &connect_uses);
    }
    if (is_suspected && (has_waiting || has_unknown_clients ||
                         is_in_any_network(inquiry->latest, &tcp_syn_retransmits_per_s))) {
        call_for(inquiry, STEP_TCP, sockets_request());
    }
    judge_untraced_networks(inquiry);
    if (!(has_failures || has_waiting) || trace_state(inquiry, &connect_uses) != TRACE_READY) {
        return;
    }
    KeyMap peers = failing_peers(inquiry, has_waiting);
    size_t cursor = 0;
    for (PeerConnects *peer; (peer = key_map_next(&peers, &cursor)) != NULL;) {
        const ConnectFailure failure = main_failure(peer);
        if (keeps_failing(inquiry, peer) &&
            !(failure == FAILURE_PORTLESS && has_port_limit(inquiry->latest, peer))) {
            report(inquiry, peer, failure);
        }
    }
    failing_peers_free(&peers);
}
