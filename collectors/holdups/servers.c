// Clients that wait in a server's accept queue, or for it to read what they sent. They may be on
// other machines, so the server's own sockets tell of them, in every network namespace.
#include "collectors/holdups/pass.h"
#include "collectors/waiting/reader.h"
#include "collectors/waiting/socket_listing.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    // A busy server takes a connection, and reads a request, sooner than this.
    LATE_ACCEPT_MILLISECONDS = 100,
    LATE_READ_MILLISECONDS = 1000,
    // With this much unread, the sender is about to block.
    FULL_BYTES = 64 << 10,
    MOST_LOOKED_UP = 32,
};

// The connections of one listener that wait in one way. They are copies, since looking up a holder
// can read the listings again.
typedef struct ClientQueue {
    Contended contended;
    uint64_t object_key;
    Wait wait;
    uint64_t namespace_inode;
    size_t count;
    int64_t stalled_milliseconds;
    ARRAY_OF(uint64_t) server_inodes;
    ARRAY_OF(uint64_t) client_inodes;
} ClientQueue;

static ClientQueue *backlog_of(KeyMap *backlogs, const SocketFacts *listener, Contended contended)
{
    Wait wait = {};
    wait_describe(&wait, ON_SOCKET, "%.200s",
                  listener->name != NULL ? listener->name
                                         : endpoint_in_words(&listener->local).text);
    const Key key = {(span_hash(span_of(wait.object)) ^ listener->listing->namespace_inode) +
                     contended};
    ClientQueue *backlog = key_map_get(backlogs, key);
    if (backlog == NULL) {
        backlog = NEW(ClientQueue);
        *backlog = (ClientQueue){contended, key.major, wait, listener->listing->namespace_inode};
        key_map_put(backlogs, key, backlog);
    }
    return backlog;
}

static void add_connection(ClientQueue *backlog, uint64_t server_inode, const SocketFacts *client)
{
    const size_t servers = backlog->server_inodes.count;
    if (backlog->count++ >= MOST_LOOKED_UP) {
        return;
    }
    if (servers == 0 || backlog->server_inodes.items[servers - 1] != server_inode) {
        ARRAY_PUSH(&backlog->server_inodes, server_inode);
    }
    if (client != NULL && client->inode != 0) {
        ARRAY_PUSH(&backlog->client_inodes, client->inode);
    }
}

static const SocketFacts *client_of(const SocketFacts *socket)
{
    return key_map_get(&socket->listing->by_ends,
                       (Key){endpoint_hash(&socket->local), endpoint_hash(&socket->remote)});
}

// For how long it has been unread. A trickle keeps the time of the last arrival fresh, but then the
// pile grows from each look to the next.
static int64_t unread_milliseconds(SurveyPass *pass, const SocketFacts *socket)
{
    Memo *memo = pass_memo(pass, (Key){socket->inode, UINT64_MAX});
    const uint32_t quiet = socket->turns.received_ago_milliseconds;
    const bool is_piling_up = socket->unread > memo->mark || quiet >= LATE_READ_MILLISECONDS;
    *memo = (Memo){is_piling_up ? memo->since_nanoseconds : pass->now_nanoseconds, socket->unread};
    return MAX(pass_milliseconds_since(pass, memo), quiet);
}

static void sort_connection(SurveyPass *pass, KeyMap *backlogs, const SocketFacts *socket)
{
    const bool is_queued =
        socket->inode == 0 && (socket->state == TCP_ESTABLISHED || socket->state == TCP_CLOSE_WAIT);
    const bool is_unread = socket->state == TCP_ESTABLISHED && socket->unread > 0;
    const SocketFacts *listener =
        is_queued || is_unread ? socket_listener_at(socket->listing, &socket->local) : NULL;
    if (listener == NULL) {
        return;
    }
    if (is_queued) {
        if (listener->unread > 0 &&
            socket->turns.sent_ago_milliseconds >= LATE_ACCEPT_MILLISECONDS) {
            add_connection(backlog_of(backlogs, listener, CONTENDED_ACCEPT_QUEUE), listener->inode,
                           client_of(socket));
        }
        return;
    }
    const int64_t unread = unread_milliseconds(pass, socket);
    if (unread >= LATE_READ_MILLISECONDS) {
        ClientQueue *backlog = backlog_of(backlogs, listener, CONTENDED_CONNECTIONS);
        add_connection(backlog, socket->inode, client_of(socket));
        backlog->stalled_milliseconds =
            MAX(backlog->stalled_milliseconds, socket->unread >= FULL_BYTES ? unread : 0);
    }
}

// A Unix socket keeps no times, so its queue counts for as long as each look finds it there.
static void sort_unix_queues(KeyMap *backlogs, const SocketListing *listing)
{
    for (size_t index = 0; listing->by_newcomer.count > 0 && index < listing->all.count; index++) {
        const SocketFacts *client = listing->all.items[index];
        const SocketFacts *listener = key_map_get(&listing->by_newcomer, (Key){client->inode});
        if (listener != NULL) {
            add_connection(backlog_of(backlogs, listener, CONTENDED_ACCEPT_QUEUE), listener->inode,
                           client);
        }
    }
}

static void add_holders(SurveyPass *pass, const uint64_t inodes[], size_t count, Wait *wait)
{
    HeldList held = {};
    for (size_t index = 0; index < count; index++) {
        holders_of(pass->survey->reader, socket_link(inodes[index]).text, &held);
    }
    for (size_t index = 0; index < held.count; index++) {
        wait_add_holder(wait, held.items[index].pid, 0);
    }
    free(held.items);
}

static void list_backlog(SurveyPass *pass, ClientQueue *backlog)
{
    Row *object = pass_object_row(pass, backlog->object_key, &backlog->wait, backlog->contended);
    const bool is_own =
        backlog->namespace_inode == own_network_namespace(pass->survey->reader->files);
    row_set(object, HOLDUP_NAMESPACE, is_own ? 0 : backlog->namespace_inode);
    row_set(object, HOLDUP_WAITERS, backlog->count);
    row_set_signed(object, HOLDUP_STALLED, backlog->stalled_milliseconds);
    add_holders(pass, backlog->server_inodes.items, backlog->server_inodes.count, &backlog->wait);
    pass_list_holder(pass, object, &backlog->wait, 0);
    Wait clients = {};
    add_holders(pass, backlog->client_inodes.items, backlog->client_inodes.count, &clients);
    for (size_t index = 0; index < clients.holder_count; index++) {
        const pid_t pid = clients.holders[index].pid;
        row_set_signed(pass_row(pass, (Key){backlog->object_key, (uint64_t)pid}, &backlog->wait),
                       HOLDUP_PID, pid);
    }
    free(backlog->server_inodes.items);
    free(backlog->client_inodes.items);
}

void pass_survey_servers(SurveyPass *pass)
{
    SocketMap *sockets = &pass->survey->reader->sockets;
    socket_map_advance(sockets);
    socket_map_read_all(pass->survey->reader);
    KeyMap backlogs = {};
    size_t cursor = 0;
    for (const SocketListing *each; (each = key_map_next(&sockets->listings, &cursor)) != NULL;) {
        for (size_t index = 0; each->protocol == IPPROTO_TCP && index < each->all.count; index++) {
            sort_connection(pass, &backlogs, each->all.items[index]);
        }
        sort_unix_queues(&backlogs, each);
    }
    pass->survey->has_queues = backlogs.count > 0;
    cursor = 0;
    for (ClientQueue *backlog; (backlog = key_map_next(&backlogs, &cursor)) != NULL;) {
        list_backlog(pass, backlog);
    }
    key_map_free(&backlogs, free);
}
