// TCP, UDP and sockets in usetop's own network namespace, over IPv4 and IPv6 together: one row.
#pragma once

#include "schema/schema.h"

// clang-format off
#define TCP_COLUMNS(COLUMN) \
    COLUMN(TCP_ACTIVE_OPENS,       "active_opens",       COUNTER, RAW_PLAIN) \
    COLUMN(TCP_PASSIVE_OPENS,      "passive_opens",      COUNTER, RAW_PLAIN) \
    COLUMN(TCP_FAILED_OPENS,       "failed_opens",       COUNTER, RAW_PLAIN) \
    COLUMN(TCP_RESETS,             "resets",             COUNTER, RAW_PLAIN) \
    COLUMN(TCP_CONNECTIONS,        "connections",        GAUGE,   RAW_PLAIN) \
    COLUMN(TCP_RX_SEGMENTS,        "rx_segments",        COUNTER, RAW_PLAIN) \
    COLUMN(TCP_TX_SEGMENTS,        "tx_segments",        COUNTER, RAW_PLAIN) \
    COLUMN(TCP_RETRANSMITS,        "retransmits",        COUNTER, RAW_PLAIN) \
    COLUMN(TCP_RX_ERRORS,          "rx_errors",          COUNTER, RAW_PLAIN) \
    COLUMN(TCP_TX_RESETS,          "tx_resets",          COUNTER, RAW_PLAIN) \
    COLUMN(TCP_LISTEN_OVERFLOWS,   "listen_overflows",   COUNTER, RAW_PLAIN) \
    COLUMN(TCP_LISTEN_DROPS,       "listen_drops",       COUNTER, RAW_PLAIN) \
    COLUMN(TCP_SYN_QUEUE_DROPS,    "syn_queue_drops",    COUNTER, RAW_PLAIN) \
    COLUMN(TCP_SYN_RETRANSMITS,    "syn_retransmits",    COUNTER, RAW_PLAIN) \
    COLUMN(TCP_TIMEOUTS,           "timeouts",           COUNTER, RAW_PLAIN) \
    COLUMN(TCP_OUT_OF_ORDER,       "out_of_order",       COUNTER, RAW_PLAIN) \
    COLUMN(TCP_BUFFER_DROPS,       "buffer_drops",       COUNTER, RAW_PLAIN) \
    COLUMN(TCP_MEMORY_ABORTS,      "memory_aborts",      COUNTER, RAW_PLAIN) \
    COLUMN(TCP_SYN_COOKIES,        "syn_cookies",        COUNTER, RAW_PLAIN) \
    COLUMN(TCP_TIME_WAITS_SKIPPED, "time_waits_skipped", COUNTER, RAW_PLAIN) \
    COLUMN(TCP_UDP_MEMORY_DROPS,   "udp_memory_drops",   COUNTER, RAW_PLAIN) \
    COLUMN(TCP_UDP_RX,             "udp_rx",             COUNTER, RAW_PLAIN) \
    COLUMN(TCP_UDP_TX,             "udp_tx",             COUNTER, RAW_PLAIN) \
    COLUMN(TCP_UDP_NO_PORT,        "udp_no_port",        COUNTER, RAW_PLAIN) \
    COLUMN(TCP_UDP_RX_ERRORS,      "udp_rx_errors",      COUNTER, RAW_PLAIN) \
    COLUMN(TCP_UDP_RX_DROPS,       "udp_rx_drops",       COUNTER, RAW_PLAIN) \
    COLUMN(TCP_UDP_TX_DROPS,       "udp_tx_drops",       COUNTER, RAW_PLAIN) \
    COLUMN(TCP_ALL_SOCKETS,        "all_sockets",        GAUGE,   RAW_PLAIN) \
    COLUMN(TCP_SOCKETS,            "sockets",            GAUGE,   RAW_PLAIN) \
    COLUMN(TCP_ORPHANS,            "orphans",            GAUGE,   RAW_PLAIN) \
    COLUMN(TCP_TIME_WAITS,         "time_waits",         GAUGE,   RAW_PLAIN) \
    COLUMN(TCP_MEMORY,             "memory",             GAUGE,   RAW_PAGES) \
    COLUMN(TCP_UDP_SOCKETS,        "udp_sockets",        GAUGE,   RAW_PLAIN) \
    COLUMN(TCP_UDP_MEMORY,         "udp_memory",         GAUGE,   RAW_PAGES) \
    COLUMN(TCP_RAW_SOCKETS,        "raw_sockets",        GAUGE,   RAW_PLAIN) \
    COLUMN(TCP_FRAGMENT_QUEUES,    "fragment_queues",    GAUGE,   RAW_PLAIN)

// Those that the other namespaces have too.
#define PROTOCOL_FIELDS(FIELD, table) \
    FIELD(table, connections, "ESTAB", UNIT_COUNT, "Established connections.", \
          CURRENT(TCP_CONNECTIONS), .priority = 1) \
    FIELD(table, active_opens_per_s, "CONNECT/s", UNIT_PER_SECOND, "Connections begun from here.", \
          RATE(TCP_ACTIVE_OPENS), .priority = 1, .alias = "active/s") \
    FIELD(table, passive_opens_per_s, "ACCEPT/s", UNIT_PER_SECOND, "Connections begun from outside.", \
          RATE(TCP_PASSIVE_OPENS), .priority = 1, .alias = "passive/s") \
    FIELD(table, rx_segments_per_s, "RXSEG/s", UNIT_PER_SECOND, "Segments received.", \
          RATE(TCP_RX_SEGMENTS), .priority = 3, .alias = "iseg/s") \
    FIELD(table, tx_segments_per_s, "TXSEG/s", UNIT_PER_SECOND, "Segments sent, without retransmitted ones.", \
          RATE(TCP_TX_SEGMENTS), .priority = 3, .alias = "oseg/s") \
    FIELD(table, retransmits_per_s, "RETRANS/s", UNIT_PER_SECOND, "Segments sent again.", \
          RATE(TCP_RETRANSMITS), .priority = 1, .role = USE_SATURATION, .alias = "retrseg/s") \
    FIELD(table, retransmit_pct, "RETRANS%", UNIT_PERCENT, "Retransmitted segments as a share of all that were sent.", \
          RATIO(TCP_RETRANSMITS), PER(TCP_TX_SEGMENTS, TCP_RETRANSMITS), .priority = 2, .role = USE_SATURATION) \
    FIELD(table, retransmits, "RETRANS", UNIT_COUNT, "Segments sent again in this interval.", \
          DELTA(TCP_RETRANSMITS), .role = USE_SATURATION) \
    FIELD(table, syn_retransmits_per_s, "SYNRETRANS/s", UNIT_PER_SECOND, "The retransmits that tried to open a connection.", \
          RATE(TCP_SYN_RETRANSMITS), .role = USE_SATURATION, .source = NETSTAT_SOURCE) \
    FIELD(table, out_of_order_per_s, "OFO/s", UNIT_PER_SECOND, "Segments that arrived after a gap, as they do after a loss.", \
          RATE(TCP_OUT_OF_ORDER), .source = "/proc/net/netstat") \
    FIELD(table, timeouts_per_s, "TIMEOUT/s", UNIT_PER_SECOND, "Times that no acknowledgement came in time.", \
          RATE(TCP_TIMEOUTS), .priority = 5, .role = USE_SATURATION, .source = NETSTAT_SOURCE) \
    FIELD(table, listen_overflows_per_s, "OVERFLOW/s", UNIT_PER_SECOND, "Connections that found a full accept queue.", \
          RATE(TCP_LISTEN_OVERFLOWS), .priority = 1, .role = USE_SATURATION, .source = NETSTAT_SOURCE) \
    FIELD(table, listen_overflows, "OVERFLOWS", UNIT_COUNT, "Accept queue overflows in this interval.", \
          DELTA(TCP_LISTEN_OVERFLOWS), .role = USE_SATURATION, .source = NETSTAT_SOURCE) \
    FIELD(table, listen_drops_per_s, "LISTENDROP/s", UNIT_PER_SECOND, "Connections that listeners dropped, overflows included.", \
          RATE(TCP_LISTEN_DROPS), .priority = 6, .role = USE_SATURATION, .source = NETSTAT_SOURCE) \
    FIELD(table, listen_drops, "LISTENDROPS", UNIT_COUNT, "Connections that listeners dropped in this interval.", \
          DELTA(TCP_LISTEN_DROPS), .role = USE_SATURATION, .source = NETSTAT_SOURCE) \
    FIELD(table, syn_queue_drops_per_s, "SYNDROP/s", UNIT_PER_SECOND, "Connections that found too many half-open ones.", \
          RATE(TCP_SYN_QUEUE_DROPS), .role = USE_SATURATION, .source = NETSTAT_SOURCE) \
    FIELD(table, buffer_drops_per_s, "BUFDROP/s", UNIT_PER_SECOND, "Segments for which their socket had no room.", \
          RATE(TCP_BUFFER_DROPS), .role = USE_SATURATION, .source = NETSTAT_SOURCE) \
    FIELD(table, failed_opens_per_s, "FAILED/s", UNIT_PER_SECOND, "Connections that never became established.", \
          RATE(TCP_FAILED_OPENS), .priority = 4, .role = USE_ERRORS, .alias = "atmptf/s") \
    FIELD(table, resets_per_s, "RESET/s", UNIT_PER_SECOND, "Established connections that were reset.", \
          RATE(TCP_RESETS), .priority = 4, .role = USE_ERRORS, .alias = "estres/s") \
    FIELD(table, tx_resets_per_s, "TXRST/s", UNIT_PER_SECOND, "Resets sent.", \
          RATE(TCP_TX_RESETS), .priority = 6, .alias = "orsts/s") \
    FIELD(table, rx_errors_per_s, "RXERR/s", UNIT_PER_SECOND, "Bad segments received.", \
          RATE(TCP_RX_ERRORS), .priority = 5, .role = USE_ERRORS, .alias = "isegerr/s") \
    FIELD(table, memory_aborts, "MEMABORTS", UNIT_COUNT, "Connections ended for lack of memory in this interval.", \
          DELTA(TCP_MEMORY_ABORTS), .role = USE_ERRORS, .source = NETSTAT_SOURCE) \
    \
    FIELD(table, udp_rx_datagrams_per_s, "UDPRX/s", UNIT_PER_SECOND, "UDP datagrams delivered to programs.", \
          RATE(TCP_UDP_RX), .priority = 3, .alias = "idgm/s") \
    FIELD(table, udp_tx_datagrams_per_s, "UDPTX/s", UNIT_PER_SECOND, "UDP datagrams sent.", \
          RATE(TCP_UDP_TX), .priority = 3, .alias = "odgm/s") \
    FIELD(table, udp_rx_drops_per_s, "UDPDROP/s", UNIT_PER_SECOND, "UDP datagrams that found a full receive buffer.", \
          RATE(TCP_UDP_RX_DROPS), .priority = 2, .role = USE_SATURATION) \
    FIELD(table, udp_rx_drops, "UDPDROPS", UNIT_COUNT, "UDP datagrams that found a full receive buffer in this interval.", \
          DELTA(TCP_UDP_RX_DROPS), .role = USE_SATURATION) \
    FIELD(table, udp_tx_drops_per_s, "UDPTXDROP/s", UNIT_PER_SECOND, "UDP datagrams that found a full send buffer or queue.", \
          RATE(TCP_UDP_TX_DROPS), .priority = 6, .role = USE_SATURATION) \
    FIELD(table, udp_tx_drops, "UDPTXDROPS", UNIT_COUNT, "UDP datagrams that could not be sent in this interval.", \
          DELTA(TCP_UDP_TX_DROPS), .role = USE_SATURATION) \
    FIELD(table, udp_no_port_per_s, "NOPORT/s", UNIT_PER_SECOND, "UDP datagrams for a port with no socket.", \
          RATE(TCP_UDP_NO_PORT), .priority = 7, .role = USE_ERRORS) \
    FIELD(table, udp_rx_errors_per_s, "UDPERR/s", UNIT_PER_SECOND, "UDP datagrams that were bad or dropped.", \
          RATE(TCP_UDP_RX_ERRORS), .priority = 7, .role = USE_ERRORS, .alias = "idgmerr/s") \
    \
    FIELD(table, all_sockets, "SOCKETS", UNIT_COUNT, "Sockets of every kind.", \
          CURRENT(TCP_ALL_SOCKETS), .priority = 7, .alias = "totsck", .source = SOCKSTAT_SOURCE) \
    FIELD(table, sockets, "TCPSOCK", UNIT_COUNT, "TCP sockets that listen or are connected.", \
          CURRENT(TCP_SOCKETS), .priority = 7, .alias = "tcpsck", .source = SOCKSTAT_SOURCE) \
    FIELD(table, time_wait_sockets, "TIMEWAIT", UNIT_COUNT, "Closed connections in TIME_WAIT.", \
          CURRENT(TCP_TIME_WAITS), .priority = 5, .alias = "tcp-tw", .source = SOCKSTAT_SOURCE)

#define TCP_FIELDS(FIELD) \
    PROTOCOL_FIELDS(FIELD, tcp) \
    FIELD(tcp, orphan_sockets, "ORPHANS", UNIT_COUNT, "Connections that their program has closed, and that still have work.", \
          CURRENT(TCP_ORPHANS), .source = SOCKSTAT_SOURCE) \
    FIELD(tcp, udp_sockets, "UDPSOCK", UNIT_COUNT, "UDP sockets.", \
          CURRENT(TCP_UDP_SOCKETS), .priority = 8, .alias = "udpsck", .source = SOCKSTAT_SOURCE) \
    FIELD(tcp, raw_sockets, "RAWSOCK", UNIT_COUNT, "Raw sockets.", \
          CURRENT(TCP_RAW_SOCKETS), .alias = "rawsck", .source = SOCKSTAT_SOURCE) \
    FIELD(tcp, fragment_queues, "FRAGS", UNIT_COUNT, "Fragmented packets that wait for their other parts.", \
          CURRENT(TCP_FRAGMENT_QUEUES), .alias = "ip-frag", .source = SOCKSTAT_SOURCE) \
    FIELD(tcp, memory_bytes, "TCPMEM", UNIT_BYTES, "TCP's buffers, in all namespaces.", \
          CURRENT(TCP_MEMORY), .priority = 8, .source = SOCKSTAT_SOURCE) \
    FIELD(tcp, udp_memory_bytes, "UDPMEM", UNIT_BYTES, "UDP's buffers, in all namespaces.", \
          CURRENT(TCP_UDP_MEMORY), .source = SOCKSTAT_SOURCE)
// clang-format on

#define NETSTAT_SOURCE "/proc/net/netstat"
#define SOCKSTAT_SOURCE "/proc/net/sockstat"

DECLARE_TABLE(tcp, TCP_COLUMNS, TCP_FIELDS);
