// A server that does its work on one thread, and has no more of it to give while its clients wait.
#include "diagnose/culprits/talkers.h"
#include "diagnose/networks.h"
#include "diagnose/rules/cpu/cpu_rules.h"
#include "tables/socket.h"
#include "tables/task.h"
#include "tables/tcp.h"

#include <netinet/tcp.h>
#include <stdlib.h>

// One that waits for more than this part of what it runs is held up by others.
static const double MOST_WAIT_PART = 2.0 / 3;

// The connections to one listener.
typedef struct Clients {
    const Reading *listener;
    size_t count;
    ARRAY_OF(const Reading *) waiting; // the server's ends
} Clients;

static bool is_at_its_limit(const Inquiry *inquiry, const Reading *task, double least_pct)
{
    if (!(reading_number(task, &task_cpu_pct) >= least_pct / 3)) {
        return false;
    }
    const double cpu_pct = bucket_mean(recent_values(inquiry, task, &task_cpu_pct));
    const double wait_pct =
        known_or_zero(bucket_mean(recent_values(inquiry, task, &task_run_wait_pct)));
    return cpu_pct <= MOST_SERIAL_PCT && wait_pct <= MOST_WAIT_PART * cpu_pct &&
           (cpu_pct >= least_pct || cpu_pct + wait_pct >= inquiry->limit->cpu_busy_pct);
}

static Tally busy_processes(const Inquiry *inquiry)
{
    const TableType *const tables[] = {&thread_table, &process_table};
    const double least_pcts[] = {inquiry->limit->server_busy_pct, inquiry->limit->cpu_busy_pct};
    Tally busy = {};
    for (size_t table = 0; table < LENGTH_OF(tables); table++) {
        const Readings *tasks = sample_table(inquiry->latest, tables[table]);
        for (size_t index = 0; index < tasks->moved_count; index++) {
            const Reading *task = moved_reading(tasks, index);
            if (is_at_its_limit(inquiry, task, least_pcts[table]) && !is_kernel_task(task)) {
                tally_add(&busy, task, 1);
            }
        }
    }
    tally_settle(&busy);
    return busy;
}

static bool is_connection_to(const Reading *socket, const Reading *listener)
{
    return row_number(socket->now, SOCKET_KIND) == SOCKET_CONNECTION &&
           row_number(socket->now, SOCKET_STATE) == TCP_ESTABLISHED &&
           row_cell_equals(socket->now, listener->now,
                           listens_on_any_address(listener) ? SOCKET_PORT : SOCKET_LOCAL) &&
           share_namespace(socket, listener);
}

static double longest_unread_seconds(const Inquiry *inquiry, const Reading *socket)
{
    return socket->now != socket->before
               ? bucket_highest(recent_values(inquiry, socket, &socket_unread_seconds))
               : reading_number(socket, &socket_unread_seconds);
}

static Clients clients_of(const Inquiry *inquiry, const Reading *listener)
{
    const Readings *sockets = sample_table(listener->sample, &socket_table);
    Clients clients = {listener};
    for (size_t index = 0; index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (is_connection_to(socket, listener)) {
            clients.count++;
            if (longest_unread_seconds(inquiry, socket) > 0) {
                ARRAY_PUSH(&clients.waiting, socket);
            }
        }
    }
    return clients;
}

// A connection that is not yet accepted waits for whoever listens.
static double server_pid(const Clients *clients, const Reading *connection)
{
    return reading_number(reading_knows(connection, &socket_pid) ? connection : clients->listener,
                          &socket_pid);
}

static bool mentions_port(const Reading *process, const Reading *listener)
{
    const char *command = reading_text(process, &task_command);
    const uint64_t port = row_number(listener->now, SOCKET_PORT);
    for (Span rest = span_of(command != NULL ? command : ""); rest.length > 0;) {
        uint64_t number = 0;
        if (!span_take_unsigned(&rest, &number)) {
            rest = (Span){rest.bytes + 1, rest.length - 1};
        } else if (number == port) {
            return true;
        }
    }
    return false;
}

// Another user's sockets show only their user. That says little of root, who runs so much.
static double fit_as_server(const Reading *process, const Reading *listener)
{
    const double uid = reading_number(listener, &socket_uid);
    return mentions_port(process, listener) && reading_number(process, &task_uid) == uid ? 10
           : uid > 0 && reading_number(process, &task_uid) == uid                        ? 1
                                                                                         : 0;
}

static Tally servers_of(const Clients *clients, const Tally *busy)
{
    Tally servers = {.is_inferred = !reading_knows(clients->listener, &socket_pid)};
    for (size_t index = 0; index < busy->entries.count; index++) {
        const Reading *process = busy->entries.items[index].reading;
        double fit = servers.is_inferred ? fit_as_server(process, clients->listener) : 0;
        for (size_t each = 0; each < clients->waiting.count; each++) {
            fit += server_pid(clients, clients->waiting.items[each]) ==
                   reading_number(process, &task_pid);
        }
        tally_add(&servers, process, fit);
    }
    return servers;
}

// Each namespace has loopback addresses of its own.
static Key ends_key(const Reading *socket, const Field *first, const Field *second)
{
    const char *ends[] = {reading_text(socket, first), reading_text(socket, second)};
    if (ends[0] == NULL || ends[1] == NULL) {
        return (Key){};
    }
    const uint64_t namespace = is_loopback_address(ends[0]) ? namespace_of(socket) : 0;
    return (Key){span_hash(span_of(ends[0])) + namespace, span_hash(span_of(ends[1]))};
}

// Those on this machine hold the same addresses the other way round.
static void name_clients(const Inquiry *inquiry, Finding *finding, const Clients *clients)
{
    KeyMap server_ends = {};
    for (size_t index = 0; index < clients->waiting.count; index++) {
        const Reading *end = clients->waiting.items[index];
        key_map_put(&server_ends, ends_key(end, &socket_peer, &socket_local), (void *)end);
    }
    const Readings *sockets = sample_table(clients->listener->sample, &socket_table);
    Tally victims = {};
    for (const Reading *socket = sockets->items; socket < sockets->items + sockets->count;
         socket++) {
        const Reading *end =
            key_map_get(&server_ends, ends_key(socket, &socket_local, &socket_peer));
        tally_socket(&victims, socket, end != NULL ? longest_unread_seconds(inquiry, end) : 0);
    }
    key_map_free(&server_ends, NULL);
    name_victims(finding, &victims);
}

static void report(const Inquiry *inquiry, const Clients *clients, Tally *servers)
{
    const Reading *listener = clients->listener;
    Finding finding =
        finding_begin_about(KIND_CPU_BUSY_SERVER, SEVERITY_WARNING, listener, &socket_local);
    finding.magnitude = longest_unread_seconds(inquiry, listener);
    buffer_printf(&finding.summary, "Clients queue at %s: their requests lie unread for up to %s.",
                  buffer_string(&finding.subject), QUANTITY(UNIT_SECONDS, finding.magnitude));
    const Blame server = blame(&finding, servers);
    if (server.who[0] != '\0') {
        buffer_printf(&finding.summary, " Their server%s %s, which is bound by one busy thread.",
                      finding.is_inferred ? " is probably" : " is", server.who);
        finding_cite(&finding, "CPU", recent_reading(inquiry, finding.process), &task_cpu_pct);
    }
    finding_cite_number(&finding, "connections", UNIT_COUNT, (double)clients->count);
    finding_cite_number(&finding, "waiting", UNIT_COUNT, (double)clients->waiting.count);
    finding_cite(&finding, "not yet accepted", listener, &socket_accept_queue);
    look_into_culprit(inquiry, &finding);
    name_clients(inquiry, &finding, clients);
    finding.next_step = NEXT_PROFILE;
    finding_advise(&finding, "Find the requests that are slow, or spread the load over more "
                             "processes; more CPUs will not help.");
    finding_place(&finding, inquiry->latest, namespace_of(listener));
    finding_report(inquiry, &finding);
}

// A lone client waits only for its own work.
static void judge_listener(const Inquiry *inquiry, const Reading *listener, const Tally *busy)
{
    Clients clients = clients_of(inquiry, listener);
    Tally servers = servers_of(&clients, busy);
    if (clients.count > 1 && clients.waiting.count > 0 && servers.entries.count > 0) {
        report(inquiry, &clients, &servers);
    }
    tally_free(&servers);
    free(clients.waiting.items);
}

// The owners of sockets cost more than the sockets, so they are called for once a client waits.
static bool do_clients_keep_waiting(const Inquiry *inquiry, const Reading *listener)
{
    const double least_seconds = inquiry->limit->client_wait_seconds;
    const bool stands = episodes_have_about(inquiry->episodes, KIND_CPU_BUSY_SERVER, listener);
    if (!stands && !(reading_number(listener, &socket_unread_seconds) >= least_seconds)) {
        return false;
    }
    call_for(inquiry, STEP_PROCESSES, sockets_request());
    // One glimpse that is merely repeated has not lasted.
    if (!stands && sample_table(inquiry->latest, &socket_table)->is_repeated) {
        return false;
    }
    Series unread = recent_series(inquiry, listener, &socket_unread_seconds);
    const bool has_lasted =
        mostly_reaches(inquiry, KIND_CPU_BUSY_SERVER, listener, &unread, least_seconds);
    series_free(&unread);
    return has_lasted;
}

void judge_servers(const Inquiry *inquiry)
{
    const bool has_traffic = is_in_any_network(inquiry->latest, &tcp_rx_segments_per_s) ||
                             episodes_have(inquiry->episodes, KIND_CPU_BUSY_SERVER);
    const Readings *sockets = sample_table(inquiry->latest, &socket_table);
    Tally busy = has_traffic || sockets->is_present ? busy_processes(inquiry) : (Tally){};
    if (busy.entries.count > 0) {
        call_for(inquiry, STEP_PROCESSES, (Request){table_bit(&socket_table)});
    }
    for (size_t index = 0; busy.entries.count > 0 && index < sockets->count; index++) {
        const Reading *socket = &sockets->items[index];
        if (row_number(socket->now, SOCKET_KIND) == SOCKET_LISTENER &&
            do_clients_keep_waiting(inquiry, socket)) {
            judge_listener(inquiry, socket, &busy);
        }
    }
    tally_free(&busy);
}
