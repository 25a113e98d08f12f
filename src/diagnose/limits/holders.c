#include "diagnose/limits/holders.h"

#include "diagnose/culprits/talkers.h"
#include "diagnose/limits/refusals.h"
#include "diagnose/limits/starters.h"
#include "diagnose/networks.h"
#include "tables/connect.h"
#include "tables/limit.h"
#include "tables/socket.h"
#include "tables/task.h"

typedef double (*SocketShare)(const Reading *socket, const Standing *standing);

static Tally listed_holders(const Sample *sample, const Standing *standing)
{
    const Readings *holders = sample_table(sample, &limit_holder_table);
    const uint64_t limit = key_hash(standing->row->now->key);
    Tally tally = {.is_inferred = standing->type->holders == HOLDERS_GUESSED};
    for (size_t index = readings_lower_bound(holders, (Key){limit});
         index < holders->count && holders->items[index].now->key.major == limit; index++) {
        const Row *holder = holders->items[index].now;
        const Key key = process_key((int32_t)row_signed(holder, LIMIT_HOLDER_PID),
                                    row_number(holder, LIMIT_HOLDER_START_TIME));
        tally_add(&tally, sample_find(sample, &process_table, key),
                  (double)row_number(holder, LIMIT_HOLDER_HELD));
    }
    return tally;
}

static bool has_subject_at(const Reading *row, const Field *end, const Standing *standing)
{
    const char *address = reading_text(row, end);
    return address != NULL && standing->subject != NULL && strcmp(address, standing->subject) == 0;
}

static bool is_of_kind(const Reading *socket, SocketKind kind)
{
    return row_number(socket->now, SOCKET_KIND) == kind;
}

static double queued_bytes(const Reading *socket)
{
    return reading_number(socket, &socket_receive_queue_bytes) +
           reading_number(socket, &socket_send_queue_bytes);
}

static double tcp_queue_share(const Reading *socket, const Standing *)
{
    return is_of_kind(socket, SOCKET_CONNECTION) ? queued_bytes(socket) : 0;
}

static double udp_queue_share(const Reading *socket, const Standing *)
{
    return is_of_kind(socket, SOCKET_UDP) ? queued_bytes(socket) : 0;
}

static double connection_share(const Reading *socket, const Standing *standing)
{
    return is_of_kind(socket, SOCKET_CONNECTION) && has_subject_at(socket, &socket_peer, standing);
}

static double udp_socket_share(const Reading *socket, const Standing *)
{
    return is_of_kind(socket, SOCKET_UDP);
}

static double listener_share(const Reading *socket, const Standing *standing)
{
    return is_of_kind(socket, SOCKET_LISTENER) && has_subject_at(socket, &socket_local, standing);
}

static Tally socket_holders(const Inquiry *inquiry, const Standing *standing, SocketShare share)
{
    call_for(inquiry, STEP_TCP, sockets_request());
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    Tally tally = {};
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (standing->type->scope == SCOPE_MACHINE || share_namespace(socket, standing->row)) {
            tally_socket(&tally, socket, share(socket, standing));
        }
    }
    return tally;
}

// A port in TIME_WAIT has no owner, so the guess falls on whoever keeps connecting to that peer.
static void blame_churn(const Inquiry *inquiry, Finding *finding, const Standing *standing)
{
    Uses connects = uses_of(inquiry, &connect_uses, standing->row, connects_to_limited_peer);
    Tally tally = tally_uses(&connects);
    tally.is_inferred = tally.entries.count > 0;
    blame_by_name(finding, &tally, "The client that uses them up is");
    uses_free(&connects);
}

static Tally holders_of(const Inquiry *inquiry, const Finding *finding, const Standing *standing)
{
    switch (standing->type->holders) {
    case HOLDERS_BY_DESCRIPTORS:
        call_for(inquiry, finding_kinds[finding->kind].step, open_files_request());
        return tally_all(inquiry->latest, &task_open_files, NULL);
    case HOLDERS_BY_TCP_QUEUES:
        return socket_holders(inquiry, standing, tcp_queue_share);
    case HOLDERS_BY_UDP_QUEUES:
        return socket_holders(inquiry, standing, udp_queue_share);
    case HOLDERS_BY_CONNECTIONS:
        return socket_holders(inquiry, standing, connection_share);
    case HOLDERS_BY_UDP_SOCKETS:
        return socket_holders(inquiry, standing, udp_socket_share);
    default:
        return standing_has(standing, LIMIT_IS_MIRRORED)
                   ? (Tally){}
                   : listed_holders(inquiry->latest, standing);
    }
}

void blame_holders(const Inquiry *inquiry, Finding *finding, const Standing *standing)
{
    const LimitHolders way = standing->type->holders;
    if (standing->process != NULL) {
        blame_process(finding, standing->process);
        return;
    }
    if (way == HOLDERS_BY_THREADS) {
        blame_starters(inquiry, finding, standing);
        return;
    }
    Tally holders = holders_of(inquiry, finding, standing);
    if (way == HOLDERS_BY_CONNECTIONS && 2 * holders.total < standing->used) {
        tally_free(&holders);
        // Until the sockets are there, it is not known that most ports have no owner.
        if (sample_table(inquiry->latest, &socket_table)->is_present) {
            blame_churn(inquiry, finding, standing);
        }
        return;
    }
    // The processes of a cgroup are all that it has, however few of them are in sight.
    if (standing->cgroup == NULL) {
        tally_drop_unless_explains(&holders, standing->used);
    }
    blame_by_name(finding, &holders, "The largest holder is");
}

void name_listener_as_victim(const Inquiry *inquiry, Finding *finding, const Standing *standing)
{
    Tally owners = socket_holders(inquiry, standing, listener_share);
    const Blame server = name_victims(finding, &owners);
    if (server.who[0] != '\0') {
        buffer_printf(&finding->summary, " The server is %s.", server.who);
    }
}
