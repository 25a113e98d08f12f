// An event loop sleeps on all that it has, whether it waits for an answer or for work. It is held
// up if it has asked something that is not answered yet, or cannot get rid of its data. Failing
// that, a server is idle, and any other program waits for what feeds it.
#include "collectors/reading/descriptor_listing.h"
#include "collectors/waiting/reader.h"

#include <netinet/tcp.h>
#include <stdlib.h>

enum {
    STREAMING_MILLISECONDS = 1000,
    BACKED_UP_BYTES = 16 << 10,
    MOST_SERVERS_ASKED = 16,
    MOST_FOLLOWED = 64,
};

typedef struct PollSet {
    const Sleeper *sleeper;
    AwaitedList pending; // with `writes` only where that is what it waits for
    AwaitedList feeds;
    AwaitedList clients;
    const SocketFacts *listener;
    pid_t awaited_process; // by a pidfd
    bool has_terminal;
    bool has_unlisted;
    int servers_asked;
} PollSet;

// A question and its answer often fall into one tick, and a Unix socket keeps no times at all.
static bool awaits_answer(PollSet *set, const SocketFacts *socket)
{
    const TcpTurns turns = socket->turns;
    if (socket->protocol == IPPROTO_UDP || (socket->protocol == IPPROTO_TCP && !turns.has_sent)) {
        return false;
    }
    if (socket->protocol == IPPROTO_TCP &&
        (!turns.has_received || turns.sent_ago_milliseconds != turns.received_ago_milliseconds)) {
        return !turns.has_received || turns.sent_ago_milliseconds < turns.received_ago_milliseconds;
    }
    return set->servers_asked++ < MOST_SERVERS_ASKED &&
           server_is_occupied(set->sleeper->reader, socket);
}

// Threads wake each other through pipes of their own, and a child watches one that ends with its
// parent.
static bool is_fed_by_another(const PollSet *set, HeldList *peers)
{
    const pid_t pid = sleeper_pid(set->sleeper);
    const pid_t parent = parent_pid_of(set->sleeper->reader->files, pid);
    bool is_foreign = peers->count > 0;
    for (size_t index = 0; index < peers->count; index++) {
        is_foreign &= peers->items[index].pid != pid && peers->items[index].pid != parent;
    }
    free(peers->items);
    return is_foreign;
}

static bool is_socket_pair(const PollSet *set, const SocketFacts *socket)
{
    const SocketFacts *peer =
        socket->protocol == 0 ? socket_far_end(set->sleeper->reader, socket).socket : NULL;
    return peer != NULL && peer->name == NULL && socket->name == NULL;
}

// A loop that is always registered for writing may have nothing more than what is on its way.
static bool is_backed_up(Awaited awaited, const SocketFacts *socket)
{
    return awaited.writes && socket->unsent > (awaited.is_edge_triggered ? BACKED_UP_BYTES : 0);
}

static void sort_socket(PollSet *set, Awaited awaited, const SocketFacts *socket)
{
    const Awaited reading = {awaited.descriptor, .reads = true};
    if (socket_serves_anybody(socket)) {
        set->listener = set->listener != NULL ? set->listener : socket;
    } else if (socket->state == TCP_SYN_SENT || is_backed_up(awaited, socket)) {
        ARRAY_PUSH(&set->pending, (Awaited){awaited.descriptor, .writes = true});
    } else if (!awaited.reads || socket->state != TCP_ESTABLISHED) {
        return;
    } else if (socket_is_accepted(socket)) {
        ARRAY_PUSH(&set->clients, reading);
    } else if (is_socket_pair(set, socket)) {
        HeldList peers = {};
        holders_of(set->sleeper->reader, socket_link(socket->peer_inode).text, &peers);
        if (is_fed_by_another(set, &peers)) {
            ARRAY_PUSH(&set->feeds, reading);
        }
    } else if (awaits_answer(set, socket)) {
        ARRAY_PUSH(&set->pending, reading);
    } else if (socket->turns.has_received &&
               socket->turns.received_ago_milliseconds < STREAMING_MILLISECONDS) {
        ARRAY_PUSH(&set->feeds, reading);
    }
}

static void sort_pipe(PollSet *set, Awaited awaited, const char *link)
{
    if (awaited.writes && !awaited.is_edge_triggered) {
        ARRAY_PUSH(&set->pending, (Awaited){awaited.descriptor, .writes = true});
    } else if (awaited.reads) {
        HeldList peers = {};
        pipe_peers(set->sleeper->reader, link, false, &peers);
        if (is_fed_by_another(set, &peers)) {
            ARRAY_PUSH(&set->feeds, (Awaited){awaited.descriptor, .reads = true});
        }
    }
}

static void sort_descriptor(PollSet *set, Awaited awaited)
{
    WaitReader *reader = set->sleeper->reader;
    const pid_t tid = set->sleeper->thread->task.tid;
    const DescriptorLink link = descriptor_link(reader->files, tid, awaited.descriptor);
    const uint64_t inode = socket_inode_in(span_of(link.text));
    const SocketFacts *socket =
        inode != 0 ? socket_find(reader, tid, awaited.descriptor, inode) : NULL;
    struct statx status = {};
    Span facts;
    uint64_t pid = 0;
    if (socket != NULL) {
        sort_socket(set, awaited, socket);
    } else if (strstr(link.text, "pidfd") != NULL && link.text[0] != '/' &&
               descriptor_facts(reader->files, (Held){tid, awaited.descriptor}, &facts) &&
               span_find_number(facts, "Pid:", &pid)) {
        set->awaited_process = (pid_t)pid;
    } else if (inode == 0 && descriptor_status(reader->files, tid, awaited.descriptor, &status) &&
               S_ISFIFO(status.stx_mode)) {
        sort_pipe(set, awaited, link.text);
    }
    set->has_unlisted |= inode != 0 && socket == NULL;
    set->has_terminal |= S_ISCHR(status.stx_mode);
}

static void describe(const Sleeper *sleeper, Awaited awaited, bool wants_holders, Wait *wait)
{
    *wait = (Wait){};
    wait_on_descriptor(&(Sleeper){sleeper->reader, sleeper->thread, wait, wants_holders}, awaited);
}

// The object that most of them share, with all of its holders. An accept queue goes before the
// connections that have left it, since it is what their slowness causes.
static void wait_on_most(const Sleeper *sleeper, const AwaitedList *candidates)
{
    uint64_t objects[MOST_FOLLOWED];
    const size_t count = candidates->count < MOST_FOLLOWED ? candidates->count : MOST_FOLLOWED;
    size_t chosen = 0;
    size_t most_votes = 0;
    Wait one;
    for (size_t index = 0; index < count; index++) {
        describe(sleeper, candidates->items[index * candidates->count / count], false, &one);
        objects[index] = span_hash(span_of(one.object));
        size_t votes = one.queued;
        for (size_t earlier = 0; earlier <= index; earlier++) {
            votes += objects[earlier] == objects[index];
        }
        chosen = votes > most_votes ? index : chosen;
        most_votes = votes > most_votes ? votes : most_votes;
    }
    Wait *wait = sleeper->wait;
    describe(sleeper, candidates->items[chosen * candidates->count / count], sleeper->wants_holders,
             wait);
    for (size_t index = 0; sleeper->wants_holders && wait->queued == 0 && index < count; index++) {
        if (index != chosen && objects[index] == objects[chosen]) {
            describe(sleeper, candidates->items[index * candidates->count / count], true, &one);
            for (size_t each = 0; each < one.holder_count; each++) {
                wait_add_holder(wait, one.holders[each].pid, 0);
            }
        }
    }
}

static void wait_for_work(const PollSet *set)
{
    const Sleeper *sleeper = set->sleeper;
    if (wait_on_database_lock(sleeper)) {
        return;
    }
    if (set->listener != NULL) {
        wait_on_socket(sleeper, set->listener, false);
    } else if (set->clients.count == 1) {
        wait_on_descriptor(sleeper, set->clients.items[0]);
    } else {
        wait_describe(sleeper->wait, ON_IDLE, "poll");
    }
    sleeper->wait->kind = ON_IDLE;
}

// With one descriptor it is a read or write with a timeout, unless that is its own wake-up pipe.
static bool is_plain_wait(const Sleeper *sleeper, Awaited awaited)
{
    WaitReader *reader = sleeper->reader;
    const DescriptorLink link =
        descriptor_link(reader->files, sleeper->thread->task.tid, awaited.descriptor);
    if (!span_starts_with(span_of(link.text), "pipe:") && link.text[0] != '/' &&
        socket_inode_in(span_of(link.text)) == 0) {
        return false;
    }
    Wait plain;
    describe(sleeper, awaited, true, &plain);
    HeldList own = {};
    if (plain.kind == ON_PIPE) {
        pipe_peers(reader, link.text, awaited.writes, &own);
    }
    bool is_own = plain.holder_count > 0 && plain.holders[0].pid == sleeper_pid(sleeper) &&
                  span_starts_with(span_of(plain.object), "socket:");
    for (size_t index = 0; index < own.count; index++) {
        is_own |= own.items[index].pid == sleeper_pid(sleeper) && !awaited.writes;
    }
    free(own.items);
    if (!is_own) {
        *sleeper->wait = plain;
    }
    return !is_own;
}

void wait_on_any(const Sleeper *sleeper, const AwaitedList *awaited)
{
    if (awaited->count == 0) {
        wait_describe(sleeper->wait, ON_SLEEP, "%s", "");
        return;
    }
    const Awaited first = awaited->items[0];
    if (awaited->count == 1 &&
        is_plain_wait(sleeper, (Awaited){first.descriptor, first.reads, !first.reads})) {
        return;
    }
    PollSet set = {sleeper};
    for (size_t index = 0; index < awaited->count; index++) {
        sort_descriptor(&set, awaited->items[index]);
    }
    const bool serves = set.listener != NULL || set.clients.count > 0 || set.has_terminal;
    if (set.pending.count > 0 || (set.feeds.count > 0 && !serves)) {
        wait_on_most(sleeper, set.pending.count > 0 ? &set.pending : &set.feeds);
    } else if (set.awaited_process != 0 && !serves) {
        wait_describe(sleeper->wait, ON_CHILD, "%s", "");
        wait_add_holder(sleeper->wait, set.awaited_process, 0);
    } else {
        wait_for_work(&set);
    }
    sleeper->wait->is_outdated = sleeper->reader->sockets.has_used_old;
    sleeper->wait->lacks_object |= set.has_unlisted && sleeper->wait->is_outdated;
    sleeper->wait->has_terminal = set.has_terminal;
    free(set.pending.items);
    free(set.feeds.items);
    free(set.clients.items);
}
