// Any user may be told of each TCP socket of the namespace as it is destroyed. The notice has no
// process and no error, but shows whether the peer ever answered. A blocking connect that fails
// also wipes the peer's port and the counts of segments, as does one that finds no local port.
#include "collectors/connects/connects.h"
#include "collectors/sockets/diag.h"
#include "tables/connect.h"

#include <netinet/in.h>

enum { USUAL_LOWEST_EPHEMERAL_PORT = 32768 };

// OUTCOME_COUNT for a socket that does not count.
static ConnectOutcome outcome_of(const SocketReport *report)
{
    const struct inet_diag_sockid *id = &report->header->id;
    const TcpOpening opening = tcp_info_opening(report->tcp_info);
    if (opening.was_established) {
        // A server's connections would fill the table with a row for each client's port.
        const bool is_accepted = ntohs(id->idiag_sport) < USUAL_LOWEST_EPHEMERAL_PORT &&
                                 ntohs(id->idiag_dport) >= USUAL_LOWEST_EPHEMERAL_PORT;
        return is_accepted ? OUTCOME_COUNT : OUTCOME_SUCCEEDED;
    }
    if (id->idiag_sport == 0) {
        return OUTCOME_PORTLESS;
    }
    if (id->idiag_dport == 0 || opening.has_received) {
        return OUTCOME_REFUSED;
    }
    return opening.has_sent ? OUTCOME_UNANSWERED : OUTCOME_COUNT;
}

static void take_close(struct nlmsghdr *message, void *tracing)
{
    SocketReport report;
    if (!diag_parse(message, &report) || report.tcp_info.length == 0) {
        return;
    }
    const struct inet_diag_sockid *id = &report.header->id;
    ConnectKey key = {.family = report.header->idiag_family, .port = id->idiag_dport};
    memcpy(key.address, id->idiag_dst, sizeof key.address);
    const bool has_peer = (key.address[0] | key.address[1] | key.address[2] | key.address[3]) != 0;
    const ConnectOutcome outcome = outcome_of(&report);
    if (has_peer && outcome != OUTCOME_COUNT) {
        ConnectCounts counts = {};
        counts.outcomes[outcome] = 1;
        connects_add(tracing, &key, &counts);
    }
}

static void *start(Collection *, Error *error)
{
    Netlink *netlink = diag_listen_for_closes();
    if (netlink == NULL) {
        fail(error, "sock_diag tells of no closed sockets: %m");
    }
    return netlink;
}

static void read_closes(void *netlink, Tracing *tracing, Collection *collection)
{
    collection->status.method = "sock_diag";
    netlink_drain(netlink, take_close, tracing);
    collection_partial(collection, "failed connects show no process, nor other namespaces");
    collection_advise_root(collection, "run as root", NULL);
}

static void stop(void *netlink)
{
    nl_socket_free(netlink);
}

const Tracer connect_closes_tracer = {&connect_table, start, read_closes, stop};
