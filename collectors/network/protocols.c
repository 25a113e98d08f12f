// /proc/net/snmp, netstat and sockstat. The TCP counters cover IPv6 too, while those of UDP and the
// socket counts have a second file for it, which is missing where IPv6 is off.
#include "collectors/network/protocols.h"

#include "collectors/reading/kernel_files.h"
#include "collectors/reading/named_values.h"
#include "tables/tcp.h"

#include <stdio.h>

static const NamedValue tcp_values[] = {
    {"ActiveOpens", TCP_ACTIVE_OPENS},  {"PassiveOpens", TCP_PASSIVE_OPENS},
    {"AttemptFails", TCP_FAILED_OPENS}, {"EstabResets", TCP_RESETS},
    {"CurrEstab", TCP_CONNECTIONS},     {"InSegs", TCP_RX_SEGMENTS},
    {"OutSegs", TCP_TX_SEGMENTS},       {"RetransSegs", TCP_RETRANSMITS},
    {"InErrs", TCP_RX_ERRORS},          {"OutRsts", TCP_TX_RESETS},
};

static const NamedValue extended_tcp_values[] = {
    {"ListenOverflows", TCP_LISTEN_OVERFLOWS},
    {"ListenDrops", TCP_LISTEN_DROPS},
    {"TCPReqQFullDrop", TCP_SYN_QUEUE_DROPS},
    {"TCPSynRetrans", TCP_SYN_RETRANSMITS},
    {"TCPTimeouts", TCP_TIMEOUTS},
    {"TCPOFOQueue", TCP_OUT_OF_ORDER},
    {"TCPBacklogDrop", TCP_BUFFER_DROPS},
    {"TCPRcvQDrop", TCP_BUFFER_DROPS},
    {"TCPAbortOnMemory", TCP_MEMORY_ABORTS},
    {"TCPReqQFullDoCookies", TCP_SYN_COOKIES},
    {"TCPTimeWaitOverflow", TCP_TIME_WAITS_SKIPPED},
};

// clang-format off
#define UDP_VALUES(prefix) {                     \
    {prefix "InDatagrams", TCP_UDP_RX},          \
    {prefix "OutDatagrams", TCP_UDP_TX},         \
    {prefix "NoPorts", TCP_UDP_NO_PORT},         \
    {prefix "InErrors", TCP_UDP_RX_ERRORS},      \
    {prefix "RcvbufErrors", TCP_UDP_RX_DROPS},   \
    {prefix "SndbufErrors", TCP_UDP_TX_DROPS},   \
    {prefix "MemErrors", TCP_UDP_MEMORY_DROPS},  \
}
// clang-format on

static const NamedValue udp_values[] = UDP_VALUES("");
static const NamedValue udp6_values[] = UDP_VALUES("Udp6");

// "TCP: inuse 12 orphan 0 tw 3 alloc 14 mem 2", and "TCP6: inuse 4".
static const struct {
    const char *protocol;
    NamedValue values[4];
    size_t count;
} socket_lines[] = {
    {"sockets", {{"used", TCP_ALL_SOCKETS}}, 1},
    {"TCP",
     {{"inuse", TCP_SOCKETS}, {"orphan", TCP_ORPHANS}, {"tw", TCP_TIME_WAITS}, {"mem", TCP_MEMORY}},
     4},
    {"UDP", {{"inuse", TCP_UDP_SOCKETS}, {"mem", TCP_UDP_MEMORY}}, 2},
    {"RAW", {{"inuse", TCP_RAW_SOCKETS}}, 1},
    {"FRAG", {{"inuse", TCP_FRAGMENT_QUEUES}}, 1},
};

static void read_socket_counts(Row *tcp, Span text)
{
    for (size_t index = 0; index < LENGTH_OF(socket_lines); index++) {
        Span line;
        if (span_find_line(text, socket_lines[index].protocol, &line) &&
            (span_take_prefix(&line, ":") || span_take_prefix(&line, "6:"))) {
            const NamedValues values = {socket_lines[index].values, socket_lines[index].count};
            read_named_pairs(tcp, values, line);
        }
    }
}

static bool have_same_cells(const Row *now, const Row *before, NamedValues values)
{
    for (size_t index = 0; index < values.count; index++) {
        if (!row_cell_equals(now, before, values.items[index].column)) {
            return false;
        }
    }
    return true;
}

typedef struct ProtocolFiles {
    Collection *collection;
    const char *folder; // NULL for usetop's own namespace, whose files alone may stay open
} ProtocolFiles;

static bool read_file(ProtocolFiles from, const char *name, bool is_needed, Span *text)
{
    if (from.folder != NULL) {
        return kernel_read(from.collection->files, text, "%s/%s", from.folder, name);
    }
    char path[32];
    snprintf(path, sizeof path, "proc/net/%s", name);
    return is_needed ? collection_read_piece(from.collection, path, text)
                     : kernel_read_kept_piece(from.collection->files, path, text);
}

// netstat is the most expensive of the files, and what it counts takes a segment or ends a
// connection.
static void read_extended_tcp(ProtocolFiles from, Row *tcp, const Row *before)
{
    Span text;
    if (from.collection->is_live && row_knows(before, TCP_LISTEN_DROPS) &&
        row_knows(tcp, TCP_RX_SEGMENTS) && have_same_cells(tcp, before, NAMED_VALUES(tcp_values))) {
        for (size_t index = 0; index < LENGTH_OF(extended_tcp_values); index++) {
            row_copy_cell(tcp, before, extended_tcp_values[index].column);
        }
    } else if (read_file(from, "netstat", true, &text)) {
        read_named_columns(tcp, NAMED_VALUES(extended_tcp_values), text, "TcpExt:");
    }
}

static void read_protocols(ProtocolFiles from, Row *tcp, const Row *before)
{
    Span text;
    if (read_file(from, "snmp", true, &text)) {
        read_named_columns(tcp, NAMED_VALUES(tcp_values), text, "Tcp:");
        read_named_columns(tcp, NAMED_VALUES(udp_values), text, "Udp:");
    }
    if (row_knows(tcp, TCP_UDP_RX) && read_file(from, "snmp6", false, &text)) {
        read_named_lines(tcp, NAMED_VALUES(udp6_values), text);
    }
    read_extended_tcp(from, tcp, before);
    if (read_file(from, "sockstat", true, &text)) {
        read_socket_counts(tcp, text);
    }
    if (row_knows(tcp, TCP_SOCKETS) && read_file(from, "sockstat6", false, &text)) {
        read_socket_counts(tcp, text);
    }
}

void protocols_read(Collection *collection, const char *folder, Row *counters, const Row *before)
{
    static const ColumnId of_whole_machine[] = {TCP_ORPHANS, TCP_MEMORY, TCP_UDP_MEMORY};
    read_protocols((ProtocolFiles){collection, folder}, counters, before);
    for (size_t index = 0; index < LENGTH_OF(of_whole_machine); index++) {
        row_forget(counters, of_whole_machine[index]);
    }
}

static void collect(void *, Collection *collection)
{
    read_protocols((ProtocolFiles){collection}, draft_only_row(collection->draft, &tcp_table),
                   collection_previous_row(collection, &tcp_table, (Key){}));
}

const Collector protocols_collector = {
    .name = "protocols",
    .tables = {&tcp_table},
    .owns_tables = true,
    .collect = collect,
};
