// A listener's queue of half-open connections, which is as long as its backlog. With SYN cookies
// the kernel serves what does not fit. Without, it also keeps the last quarter of
// tcp_max_syn_backlog for peers that it knows, and counts those drops only among ListenDrops.
#include "collectors/limits/survey.h"
#include "collectors/reading/endpoint.h"
#include "collectors/sockets/diag.h"
#include "tables/tcp.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/param.h>

// All the listeners on one port.
typedef struct SynQueue {
    Endpoint local;
    uint64_t half_open;
    uint64_t room;
    bool overflows; // its accept queue does, and this one fills only because of that
} SynQueue;

typedef struct SynCensus {
    uint64_t most_for_each;
    KeyMap by_port;
} SynCensus;

static uint64_t turned_away(const Row *counters)
{
    const uint64_t drops = row_number(counters, TCP_LISTEN_DROPS);
    return drops - MIN(drops, row_number(counters, TCP_LISTEN_OVERFLOWS)) +
           row_number(counters, TCP_SYN_COOKIES);
}

static uint64_t newly_turned_away(const Collection *collection, const Row *counters)
{
    if (counters == NULL) {
        return 0;
    }
    const Row *before = collection_previous_row(collection, counters->type, counters->key);
    const uint64_t now = turned_away(counters);
    return before != NULL ? now - MIN(now, turned_away(before)) : 0;
}

static void count_socket(struct nlmsghdr *message, void *context)
{
    SynCensus *census = context;
    SocketReport report;
    if (!diag_parse(message, &report)) {
        return;
    }
    const struct inet_diag_msg *socket = report.header;
    const uint16_t port = ntohs(socket->id.idiag_sport);
    SynQueue *queue = key_map_get_or_add(&census->by_port, (Key){port}, sizeof *queue);
    if (socket->idiag_state != TCP_LISTEN) {
        queue->half_open++;
        return;
    }
    if (queue->room == 0) {
        queue->local = endpoint_text(socket->idiag_family, socket->id.idiag_src, port);
    }
    queue->room += MIN(socket->idiag_wqueue, census->most_for_each);
    queue->overflows |= socket->idiag_rqueue > socket->idiag_wqueue;
}

// Of the other namespaces, only one that has ever turned a client away is looked into.
static bool has_cause(const Survey *survey, const Row *counters)
{
    return newly_turned_away(survey->collection, counters) > 0 ||
           ((survey->is_thorough || survey->was_near) &&
            (survey->netns == NULL || turned_away(counters) > 0));
}

static void read_queues_of(Survey *survey, const Row *counters)
{
    if (!survey->collection->is_live || !has_cause(survey, counters)) {
        return;
    }
    const bool has_cookies = survey_setting(survey, "net/ipv4/tcp_syncookies", 0) != 0;
    const LimitId id = has_cookies ? MOST_HALF_OPEN_WITH_COOKIES : MOST_HALF_OPEN;
    const uint64_t most = survey_setting(survey, "net/ipv4/tcp_max_syn_backlog", 0);
    SynCensus census = {has_cookies ? NO_LIMIT : most - most / 4};
    diag_list(IPPROTO_TCP, 1U << TCP_LISTEN | 1U << TCP_SYN_RECV, count_socket, &census);
    size_t cursor = 0;
    for (const SynQueue *queue; (queue = key_map_next(&census.by_port, &cursor)) != NULL;) {
        Row *row = queue->room == 0 || queue->overflows
                       ? NULL
                       : survey_add_named(survey, id, queue->local.text,
                                          MIN(queue->half_open, queue->room), queue->room);
        if (row != NULL && queue->half_open >= queue->room) {
            row_set(row, LIMIT_REFUSED, turned_away(counters));
        }
    }
    key_map_free(&census.by_port, free);
}

static void read_half_open(void *, Survey *survey)
{
    survey_networks(survey, read_queues_of, has_cause);
}

static uint64_t all_newly_turned_away(const Collection *collection)
{
    return sum_over_networks(collection, newly_turned_away);
}

const LimitSource half_open_limits = {read_half_open, all_newly_turned_away,
                                      .microseconds_per_s = 5, .longest_rest_seconds = 30};
