// TCP bytes per process. The kernel counts them only per socket, so what each socket has gained is
// credited to its owner's counters, which therefore never fall. The kernel's notice of a socket's
// end gives its last bytes, and all the bytes of one that lived between two dumps.
#include "base/key_map_sweep.h"
#include "base/privileges.h"
#include "collectors/reading/network_visit.h"
#include "collectors/reading/table_changes.h"
#include "collectors/sockets/diag.h"
#include "tables/network_key.h"
#include "tables/socket.h"
#include "tables/task.h"
#include "tables/tcp_traffic.h"

#include <errno.h>
#include <stdlib.h>

enum {
    // How long a socket that has left the table waits for the notice of its end.
    LINGER_READS = 3
};

typedef struct SocketAccount {
    Key key;
    TcpBytes credited;
    uint64_t pid;          // 0 if unknown
    uint64_t left_at_read; // when it last left the table
} SocketAccount;

// Whether the sockets of a process can be found: it must be open to us, and so must its namespace.
typedef struct SocketVisibility {
    uint64_t name_hash; // an exec may come with another user or namespace
    bool is_clear;
    bool has_ended; // since the tasks were read
} SocketVisibility;

typedef struct Traffic {
    bool is_on;
    uint64_t read_count;
    int64_t read_nanoseconds; // the uptime of the last read
    uint64_t read_mark;       // and its birth mark
    Netlink *closes;
    KeyMap accounts;      // by the network_key of the cookie
    KeyMap departed;      // those of them whose sockets have left the table
    const Table *sockets; // at the last read
    KeyMap visibilities;  // by the key of the process
    TcpBytes all;
    TcpBytes unattributed;
} Traffic;

typedef struct Pass {
    Traffic *state;
    Collection *collection;
    const Table *processes;
    bool enters_namespaces;
} Pass;

static SocketVisibility *visibility_of(const Pass *pass, const Row *process, uint64_t own_namespace)
{
    const char *name = row_text(process, TASK_NAME);
    const uint64_t name_hash = span_hash(span_of(name != NULL ? name : ""));
    SocketVisibility *visibility = key_map_remove(&pass->state->visibilities, process->key);
    if (visibility == NULL || visibility->name_hash != name_hash) {
        visibility = visibility != NULL ? visibility : NEW(SocketVisibility);
        const uint64_t namespace =
            network_namespace_of(pass->collection->files, living_id_of(process));
        const bool has_ended = namespace == 0 && (errno == ENOENT || errno == ESRCH);
        const bool is_clear =
            namespace == own_namespace || (namespace != 0 && pass->enters_namespaces);
        *visibility = (SocketVisibility){name_hash, is_clear, has_ended};
    }
    return visibility;
}

static void forget_bytes(const Pass *pass, Key process)
{
    Row *row = supplement_row(pass->collection->supplement, process);
    row_forget(row, TASK_TCP_RECEIVED);
    row_forget(row, TASK_TCP_SENT);
}

static void add_bytes(const Pass *pass, Key process, TcpBytes bytes)
{
    Row *row = supplement_row(pass->collection->supplement, process);
    row_add(row, TASK_TCP_RECEIVED, bytes.received);
    row_add(row, TASK_TCP_SENT, bytes.sent);
}

// A newborn's counters are taken to start from 0, but the first read has counted none of its bytes.
static bool would_claim_silence(const Pass *pass, const Row *process)
{
    const Table *earlier = snapshot_table(pass->collection->previous, &process_table);
    return !pass->state->is_on && earlier != NULL && table_find(earlier, process->key) == NULL;
}

// Gives counters to the processes in sight, and takes them from the others.
static void open_counters(const Pass *pass)
{
    const uint64_t own_namespace = own_network_namespace(pass->collection->files);
    KeyMap visibilities = {};
    size_t hidden_count = 0;
    for (size_t index = 0; index < table_count(pass->processes); index++) {
        const Row *process = pass->processes->rows.items[index];
        SocketVisibility *visibility = visibility_of(pass, process, own_namespace);
        key_map_put(&visibilities, process->key, visibility);
        if (!visibility->is_clear) {
            if (row_knows(process, TASK_TCP_RECEIVED)) {
                forget_bytes(pass, process->key);
            }
            hidden_count += !visibility->has_ended && row_number(process, TASK_KERNEL) == 0 &&
                            row_number(process, TASK_EXITED) == 0 &&
                            row_number(process, TASK_STATE) != 'Z';
        } else if (!would_claim_silence(pass, process)) {
            add_bytes(pass, process->key, (TcpBytes){});
        }
    }
    key_map_free(&pass->state->visibilities, free);
    pass->state->visibilities = visibilities;
    if (hidden_count > 0) {
        collection_partial(pass->collection,
                           "processes that are hidden or in other network namespaces: %zu",
                           hidden_count);
    }
}

// The latest process with that pid, if it has counters.
static const Row *creditable(const Pass *pass, uint64_t pid)
{
    const Row *process = table_find_last(pass->processes, pid);
    if (process == NULL) {
        return NULL;
    }
    const SocketVisibility *visibility = key_map_get(&pass->state->visibilities, process->key);
    return visibility->is_clear ? process : NULL;
}

static void credit(const Pass *pass, SocketAccount *account, TcpBytes now)
{
    const TcpBytes before = account->credited;
    const TcpBytes gain = {now.received > before.received ? now.received - before.received : 0,
                           now.sent > before.sent ? now.sent - before.sent : 0};
    if (gain.received == 0 && gain.sent == 0) {
        return;
    }
    account->credited = (TcpBytes){before.received + gain.received, before.sent + gain.sent};
    const Row *process = creditable(pass, account->pid);
    if (process != NULL) {
        add_bytes(pass, process->key, gain);
    }
    if (key_network(account->key) != OWN_NETWORK) { // The totals leave those out.
        return;
    }
    pass->state->all.received += gain.received;
    pass->state->all.sent += gain.sent;
    if (process == NULL) {
        pass->state->unattributed.received += gain.received;
        pass->state->unattributed.sent += gain.sent;
    }
}

static Key account_key(const Row *socket)
{
    return network_key(key_network(socket->key), socket->key.major, 0);
}

static void credit_open_socket(const Pass *pass, const Row *socket)
{
    Traffic *state = pass->state;
    const TcpBytes now = {row_number(socket, SOCKET_RECEIVED), row_number(socket, SOCKET_SENT)};
    const Key key = account_key(socket);
    SocketAccount *account = key_map_get(&state->accounts, key);
    if (account == NULL) {
        const bool is_newborn = key_birth_mark(socket->key) > state->read_mark;
        account = NEW(SocketAccount);
        account->credited = state->is_on && is_newborn ? (TcpBytes){} : now;
        account->key = key;
        key_map_put(&state->accounts, key, account);
    }
    key_map_remove(&state->departed, key);
    account->pid = row_number(socket, SOCKET_PID);
    credit(pass, account, now);
}

static void note_departure(Traffic *state, Key key)
{
    SocketAccount *account = key_map_get(&state->accounts, key);
    if (account != NULL) {
        account->left_at_read = state->read_count;
        key_map_put(&state->departed, key, account);
    }
}

static void credit_open_sockets(const Pass *pass, const Table *sockets)
{
    TableChanges changes = {pass->state->sockets, sockets};
    for (RowChange change; table_changes_take(&changes, &change);) {
        if (change.now == NULL) {
            note_departure(pass->state, account_key(change.before));
        } else if (row_knows(change.now, SOCKET_RECEIVED)) {
            credit_open_socket(pass, change.now);
        }
    }
    table_keep(&pass->state->sockets, sockets);
}

static void credit_closed_socket(struct nlmsghdr *message, void *context)
{
    const Pass *pass = context;
    SocketReport report;
    TcpBytes last;
    uint32_t quiet_milliseconds = 0;
    if (!diag_parse(message, &report) ||
        !tcp_info_bytes(report.tcp_info, &last, &quiet_milliseconds)) {
        return;
    }
    SocketAccount *account = key_map_get(&pass->state->accounts, (Key){report.cookie});
    const int64_t interval_nanoseconds =
        pass->collection->moment->uptime_nanoseconds - pass->state->read_nanoseconds;
    if (account != NULL) {
        credit(pass, account, last);
    } else if (quiet_milliseconds * NANOSECONDS_PER_MILLISECOND <= interval_nanoseconds) {
        // Not one whose connection ended long ago, and whose descriptor was closed only now.
        credit(pass, &(SocketAccount){}, last);
    }
}

static void drop_old_accounts(Traffic *state)
{
    KeyMapSweep sweep = {&state->departed};
    for (SocketAccount *account; (account = key_map_sweep_next(&sweep)) != NULL;) {
        if (account->left_at_read + LINGER_READS <= state->read_count) {
            key_map_remove(&state->accounts, account->key);
            free(key_map_sweep_remove(&sweep));
        }
    }
}

// Listening starts after the first dump, so that no socket's end is heard of before its start.
static void credit_closed_sockets(Pass *pass)
{
    Traffic *state = pass->state;
    if (!state->is_on) {
        state->closes = diag_listen_for_closes();
    }
    if (state->closes == NULL || !netlink_drain(state->closes, credit_closed_socket, pass)) {
        collection_partial(pass->collection, "the last bytes of closed connections are missed");
    }
    drop_old_accounts(state);
}

static void stop(Traffic *state)
{
    nl_socket_free(state->closes);
    key_map_free(&state->accounts, free);
    key_map_free(&state->departed, NULL);
    table_release(state->sockets);
    key_map_free(&state->visibilities, free);
    *state = (Traffic){};
}

static void publish_totals(const Traffic *state, Draft *draft)
{
    Row *row = draft_only_row(draft, &tcp_traffic_table);
    row_set(row, TCP_TRAFFIC_RECEIVED, state->all.received);
    row_set(row, TCP_TRAFFIC_SENT, state->all.sent);
    row_set(row, TCP_TRAFFIC_STRAY_RECEIVED, state->unattributed.received);
    row_set(row, TCP_TRAFFIC_STRAY_SENT, state->unattributed.sent);
}

static void collect(void *opened, Collection *collection)
{
    Traffic *state = opened;
    Draft *draft = collection->draft;
    const bool is_wanted = wants_detail(collection->wants, DETAIL_TASK_TRAFFIC);
    collection->status.state = is_wanted ? COLLECTOR_OK : COLLECTOR_IDLE;
    if (!draft_has(draft, &process_table)) {
        // Their collector has slowed itself. The rows cannot be changed, so keep to its pace.
        if (is_wanted) {
            draft_carry(draft, &tcp_traffic_table);
        }
        return;
    }
    const bool can_count = collection->is_live && draft_has(draft, &socket_table);
    const bool has_paused = snapshot_table(collection->previous, &tcp_traffic_table) == NULL;
    if (state->is_on && (!is_wanted || !can_count || has_paused)) {
        stop(state);
        supplement_clear(collection->supplement);
    }
    if (!is_wanted) {
        return;
    }
    if (!can_count) {
        collection->status = (CollectorStatus){
            COLLECTOR_UNAVAILABLE, "TCP per process needs the sockets of the same moment"};
        return;
    }
    Pass pass = {state, collection, draft_settle(draft, &process_table),
                 privileges_have(CAP_SYS_ADMIN)};
    state->read_count++;
    open_counters(&pass);
    credit_open_sockets(&pass, draft_settle(draft, &socket_table));
    credit_closed_sockets(&pass);
    publish_totals(state, draft);
    state->is_on = true;
    state->read_mark = birth_mark(collection->moment);
    state->read_nanoseconds = collection->moment->uptime_nanoseconds;
}

static void *open_traffic(void)
{
    return NEW(Traffic);
}

static void close_traffic(void *state)
{
    stop(state);
    free(state);
}

const Collector traffic_collector = {
    .name = "traffic",
    .tables = {&tcp_traffic_table, &process_table},
    .supplies = {&process_table, TASK_TCP_RECEIVED, TASK_TCP_SENT},
    .is_slow_to_start = true,
    .open = open_traffic,
    .collect = collect,
    .close = close_traffic,
};
