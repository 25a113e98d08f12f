// Waits on one socket, and the processes at its other end.
#include "collectors/reading/descriptor_listing.h"
#include "collectors/waiting/memory.h"
#include "collectors/waiting/reader.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/un.h>

enum {
    // A client that has had its answer for so long is not in the middle of a conversation.
    QUIET_MILLISECONDS = 1000,
    MOST_SERVERS_SEARCHED = 32,
    MOST_DESCRIPTORS_SEARCHED = 1024, // listeners are opened early
};

static void add_listeners(WaitReader *reader, const SocketFacts *listener, HeldList *holders)
{
    size_t cursor = 0;
    for (const SocketFacts *twin; (twin = socket_next_twin(listener, &cursor)) != NULL;) {
        holders_of(reader, socket_link(twin->inode).text, holders);
    }
}

// A connection may be younger than the index, but whoever accepted it holds the listener too.
static void add_far_end(WaitReader *reader, FarEnd end, HeldList *peers)
{
    if (end.is_queued) {
        add_listeners(reader, end.listener, peers);
        return;
    }
    if (end.socket == NULL || end.socket->inode == 0) {
        return;
    }
    const DescriptorLink link = socket_link(end.socket->inode);
    const size_t before = peers->count;
    holders_of(reader, link.text, peers);
    if (peers->count > before || end.listener == NULL) {
        return;
    }
    HeldList servers = {};
    add_listeners(reader, end.listener, &servers);
    for (size_t index = 0; index < MIN(servers.count, MOST_SERVERS_SEARCHED); index++) {
        holders_in(reader->files, servers.items[index].pid, link.text, peers);
    }
    free(servers.items);
}

static void take_far_end(const Sleeper *sleeper, FarEnd end)
{
    sleeper->wait->is_inferred |= end.is_inferred;
    sleeper->wait->queued = end.is_queued ? end.listener->unread : 0;
    if (sleeper->wants_holders && (end.socket != NULL || end.listener != NULL)) {
        HeldList peers = {};
        add_far_end(sleeper->reader, end, &peers);
        wait_take_holders(sleeper, &peers);
    }
}

typedef struct SocketName {
    char text[128];
} SocketName;

static SocketName own_name(const SocketFacts *socket)
{
    SocketName name;
    snprintf(name.text, sizeof name.text, "%.120s",
             socket->protocol != 0  ? endpoint_in_words(&socket->local).text
             : socket->name != NULL ? socket->name
                                    : socket_link(socket->inode).text);
    return name;
}

static SocketName server_name(const SocketFacts *socket, FarEnd end)
{
    if (socket->protocol == 0) {
        const SocketFacts *named = end.listener != NULL ? end.listener : end.socket;
        return own_name(named != NULL && named->name != NULL ? named : socket);
    }
    SocketName name;
    snprintf(name.text, sizeof name.text, "%s%s", endpoint_in_words(&socket->remote).text,
             socket->protocol == IPPROTO_UDP ? " (UDP)" : "");
    return name;
}

void wait_on_socket(const Sleeper *sleeper, const SocketFacts *socket, bool writes)
{
    Wait *wait = sleeper->wait;
    if (socket_serves_anybody(socket)) {
        wait_describe(wait, writes ? ON_SOCKET : ON_IDLE, WAIT_LISTENS "%s", own_name(socket).text);
        return;
    }
    const FarEnd end = socket_far_end(sleeper->reader, socket);
    const char *state = end.is_queued                   ? " (accept queue)"
                        : socket->state == TCP_SYN_SENT ? " (connecting)"
                        : writes                        ? " (sending)"
                                                        : "";
    wait->is_writing = writes && !end.is_queued && socket->state != TCP_SYN_SENT;
    wait->is_for_client = !writes && socket_is_accepted(socket);
    if (socket_is_accepted(socket)) {
        const TcpTurns turns = socket->turns;
        const bool is_between_requests =
            !writes && turns.has_sent && turns.sent_ago_milliseconds >= QUIET_MILLISECONDS &&
            turns.sent_ago_milliseconds <= turns.received_ago_milliseconds;
        wait_describe(wait, is_between_requests ? ON_IDLE : ON_SOCKET, "a client of %s%s",
                      own_name(socket).text, state);
    } else {
        wait_describe(wait, ON_SOCKET, "%s%s", server_name(socket, end).text, state);
    }
    take_far_end(sleeper, end);
}

// A Unix socket that waits for room in the queue has no peer yet, so only the call names it.
void wait_on_connect(const Sleeper *sleeper, const SocketFacts *socket)
{
    if (socket->protocol != 0) {
        wait_on_socket(sleeper, socket, true);
        return;
    }
    const ThreadState *thread = sleeper->thread;
    struct sockaddr_un address = {};
    const size_t start = offsetof(struct sockaddr_un, sun_path);
    const size_t length = memory_read(sleeper->reader, thread->task, thread->arguments[1], &address,
                                      (size_t)MIN(thread->arguments[2], sizeof address));
    char *name = unix_name((Span){address.sun_path, MAX(length, start) - start});
    wait_describe(sleeper->wait, ON_SOCKET, "%s (accept queue)", name);
    const SocketFacts *listener = socket_listener_named(sleeper->reader, name);
    take_far_end(sleeper, (FarEnd){NULL, listener, .is_queued = listener != NULL});
    free(name);
}

// For a thread whose call is hidden.
static bool may_be_reading(WaitReader *reader, WatchedTask task)
{
    const Cause *cause = kernel_place_of(reader->files, task).cause;
    return cause == NULL || cause->activity == ON_SOCKET || cause->reason == reason_poll;
}

// An event loop that is running just now will listen again in a moment.
static bool may_listen_to(WaitReader *reader, Held held)
{
    enum { MOST_THREADS = 256 };
    PidList tids = {};
    threads_of(reader->files, held.pid, &tids);
    AwaitedList awaited = {};
    bool is_unsure = tids.count > MOST_THREADS;
    for (size_t index = 0; !is_unsure && index < tids.count; index++) {
        ThreadState thread;
        if (thread_state_read_without_account(
                reader->files, (WatchedTask){held.pid, tids.items[index]}, &thread)) {
            is_unsure = thread.is_call_hidden && may_be_reading(reader, thread.task);
            awaited_list(reader, &thread, &awaited);
            if (thread.letter == 'R') {
                awaited_by_any_epoll(reader->files, held.pid, &awaited);
            }
        }
    }
    bool listens = is_unsure;
    for (size_t index = 0; index < awaited.count; index++) {
        listens |= awaited.items[index].descriptor == held.descriptor;
    }
    free(awaited.items);
    free(tids.items);
    return listens;
}

bool server_is_occupied(WaitReader *reader, const SocketFacts *socket)
{
    const FarEnd end = socket_far_end(reader, socket);
    if (end.is_queued) {
        return true;
    }
    HeldList servers = {};
    add_far_end(reader, end, &servers);
    bool is_occupied = servers.count > 0;
    for (size_t index = 0; is_occupied && index < servers.count; index++) {
        is_occupied = !may_listen_to(reader, servers.items[index]);
    }
    free(servers.items);
    return is_occupied;
}

AcceptQueue accept_queue_read(WaitReader *reader, pid_t pid)
{
    socket_map_advance(&reader->sockets);
    PidList descriptors = {};
    const pid_t id = descriptors_of(reader->files, pid, &descriptors);
    AcceptQueue longest = {};
    for (size_t index = 0; index < MIN(descriptors.count, MOST_DESCRIPTORS_SEARCHED); index++) {
        const int descriptor = descriptors.items[index];
        const uint64_t inode =
            socket_inode_in(span_of(descriptor_link(reader->files, id, descriptor).text));
        const SocketFacts *socket = inode != 0 ? socket_find(reader, id, descriptor, inode) : NULL;
        if (socket != NULL && socket->state == TCP_LISTEN && socket->unread > longest.length) {
            longest.length = socket->unread;
            snprintf(longest.address, sizeof longest.address, "%s", own_name(socket).text);
        }
    }
    free(descriptors.items);
    return longest;
}
