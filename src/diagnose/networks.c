#include "diagnose/networks.h"

#include "diagnose/ignores.h"
#include "tables/connect.h"
#include "tables/flow.h"
#include "tables/holdup.h"
#include "tables/limit.h"
#include "tables/net.h"
#include "tables/netns.h"
#include "tables/socket.h"

#include <ctype.h>

uint64_t namespace_of(const Reading *row)
{
    static const struct {
        const TableType *table;
        ColumnId column;
    } places[] = {
        {&socket_table, SOCKET_NAMESPACE},   {&netns_table, NETNS_NUMBER},
        {&netns_link_table, NET_NAMESPACE},  {&flow_table, FLOW_NAMESPACE},
        {&connect_table, CONNECT_NAMESPACE}, {&limit_table, LIMIT_NAMESPACE},
        {&holdup_table, HOLDUP_NAMESPACE},
    };
    for (size_t index = 0; row != NULL && index < LENGTH_OF(places); index++) {
        if (row->now->type == places[index].table) {
            return row_number(row->now, places[index].column);
        }
    }
    return 0;
}

const Reading *next_network(const Sample *sample, size_t *cursor)
{
    if (*cursor == 0) {
        ++*cursor;
        if (sample_only(sample, &tcp_table) != NULL) {
            return sample_only(sample, &tcp_table);
        }
    }
    const Readings *others = sample_table(sample, &netns_table);
    return *cursor <= others->moved_count ? moved_reading(others, (*cursor)++ - 1) : NULL;
}

const Reading *network_counters(const Sample *sample, uint64_t namespace)
{
    if (namespace == 0) {
        return sample_only(sample, &tcp_table);
    }
    // In a period, a newer one may have the inode of one that is gone.
    const Readings *others = sample_table(sample, &netns_table);
    for (size_t index = others->count; index-- > 0;) {
        if (namespace_of(&others->items[index]) == namespace) {
            return &others->items[index];
        }
    }
    return NULL;
}

bool is_in_any_network(const Sample *sample, const Field *field)
{
    size_t cursor = 0;
    for (const Reading *network; (network = next_network(sample, &cursor)) != NULL;) {
        if (reading_number(network, field) > 0) {
            return true;
        }
    }
    return false;
}

// Seen from outside, a link tells no index, and only the host's end knows where it leads.
static bool leads_to(const Reading *link, const Reading *other)
{
    if (row_knows(other->now, NET_INDEX)) {
        return row_knows(other->now, NET_PEER_INDEX) &&
               row_number(link->now, NET_PEER_INDEX) == row_number(other->now, NET_INDEX) &&
               row_number(other->now, NET_PEER_INDEX) == row_number(link->now, NET_INDEX);
    }
    return row_knows(link->now, NET_PEER_NAMESPACE) && row_number(other->now, NET_OUTER) != 0;
}

static bool are_ends_of_one_veth(const Reading *link, const Reading *other)
{
    const bool may_lead_there = !row_knows(link->now, NET_PEER_NAMESPACE) ||
                                row_number(link->now, NET_PEER_NAMESPACE) == namespace_of(other);
    const bool may_lead_back = !row_knows(other->now, NET_PEER_NAMESPACE) ||
                               row_number(other->now, NET_PEER_NAMESPACE) == namespace_of(link);
    return !share_namespace(link, other) && may_lead_there && may_lead_back &&
           (leads_to(link, other) || leads_to(other, link));
}

const Reading *other_end_of(const Reading *link)
{
    const TableType *const tables[] = {&net_table, &netns_link_table};
    for (size_t table = 0; table < LENGTH_OF(tables); table++) {
        const Readings *links = sample_table(link->sample, tables[table]);
        for (size_t index = 0; index < links->count; index++) {
            if (are_ends_of_one_veth(link, &links->items[index])) {
                return &links->items[index];
            }
        }
    }
    return NULL;
}

static const Row *network_with(const Sample *sample, uint64_t namespace)
{
    const Reading *counters = network_counters(sample, namespace);
    return counters != NULL ? counters->now : NULL;
}

// One that came and went between two samples has only its number.
static void append_name(Buffer *text, const Row *network, uint64_t namespace)
{
    if (row_knows(network, NETNS_NAME)) {
        buffer_append_string(text, row_text(network, NETNS_NAME));
    } else {
        buffer_printf(text, "%ju", (uintmax_t)namespace);
    }
}

static void append_called(Buffer *text, const Row *network, uint64_t namespace)
{
    static const char *const leads[] = {
        [NETWORK_OF_PROCESS] = "the network namespace of ",
        [NETWORK_OF_SERVICE] = "the network namespace of ",
        [NETWORK_WITH_NAME] = "network namespace ",
        [NETWORK_OF_CONTAINER] = "container ",
        [NETWORK_OF_POD] = "pod ",
        [NETWORK_OF_HOST] = "the network namespace of ",
    };
    const uint64_t owner = row_number(network, NETNS_OWNER);
    const bool is_known = network != NULL && owner < LENGTH_OF(leads);
    buffer_append_string(text, leads[is_known ? owner : NETWORK_WITH_NAME]);
    append_name(text, network, namespace);
}

// A name keeps its case, and so does a word such as TCP.
static void continue_sentence(Buffer *text, Finding *finding)
{
    const char *rest = buffer_string(&finding->summary);
    const bool is_plain_word = rest[0] != '\0' && islower((unsigned char)rest[1]) &&
                               !span_starts_with(span_of(rest), buffer_string(&finding->subject));
    if (is_plain_word) {
        buffer_append_byte(text, (char)tolower((unsigned char)*rest++));
    }
    buffer_append_string(text, rest);
}

static void suggest_entering(Finding *finding, const Row *network)
{
    if (row_knows(network, NETNS_PID)) {
        Buffer check = {};
        buffer_printf(&check, "Run commands there with nsenter -n -t %jd.",
                      (intmax_t)row_signed(network, NETNS_PID));
        finding_suggest(finding, buffer_string(&check));
        buffer_free(&check);
    }
}

void finding_place(Finding *finding, const Sample *sample, uint64_t namespace)
{
    if (namespace == 0) {
        return;
    }
    const Row *network = network_with(sample, namespace);
    Buffer summary = {};
    buffer_append_string(&summary, "In ");
    append_called(&summary, network, namespace);
    buffer_append_string(&summary, ", ");
    continue_sentence(&summary, finding);
    buffer_free(&finding->summary);
    finding->summary = summary;
    buffer_append_string(&finding->subject, PLACE_SEPARATOR);
    append_name(&finding->subject, network, namespace);
    finding->variant += key_hash((Key){namespace});
    suggest_entering(finding, network);
}

static void tell_far_side(Finding *finding, const Reading *link)
{
    const uint64_t namespace = row_number(link->now, NET_PEER_NAMESPACE);
    const Row *network = namespace != 0 ? network_with(link->sample, namespace) : NULL;
    if (network != NULL) {
        buffer_append_string(&finding->summary, " The link leads to ");
        append_called(&finding->summary, network, namespace);
        buffer_append_byte(&finding->summary, '.');
    }
}

void finding_report_on_link(const Inquiry *inquiry, Finding *finding)
{
    tell_far_side(finding, finding->about);
    finding_place(finding, inquiry->latest, namespace_of(finding->about));
    finding_report(inquiry, finding);
}
