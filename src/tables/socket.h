// TCP and UDP sockets of every network namespace, over IPv4 and IPv6; none in TIME_WAIT.
// The key is a network_key of the kernel's cookie and the birth mark.
#pragma once

#include "schema/schema.h"

// Recordings hold these numbers.
typedef enum SocketKind {
    SOCKET_LISTENER = 0,
    SOCKET_CONNECTION = 1,
    SOCKET_UDP = 2,
} SocketKind;

// clang-format off
#define SOCKET_COLUMNS(COLUMN) \
    COLUMN(SOCKET_KIND,           "kind",           LABEL,     RAW_PLAIN) \
    /* TCP_ESTABLISHED and so on. */ \
    COLUMN(SOCKET_STATE,          "state",          LABEL,     RAW_PLAIN) \
    COLUMN(SOCKET_LOCAL,          "local",          TEXT,      RAW_PLAIN) \
    COLUMN(SOCKET_PEER,           "peer",           TEXT,      RAW_PLAIN) \
    COLUMN(SOCKET_PORT,           "port",           LABEL,     RAW_PLAIN) \
    COLUMN(SOCKET_UID,            "uid",            LABEL,     RAW_PLAIN) \
    COLUMN(SOCKET_INODE,          "inode",          LABEL,     RAW_PLAIN) \
    COLUMN(SOCKET_PID,            "pid",            LABEL,     RAW_PLAIN) \
    COLUMN(SOCKET_NAME,           "name",           TEXT,      RAW_PLAIN) \
    COLUMN(SOCKET_ACCEPT_QUEUE,   "accept_queue",   GAUGE,     RAW_PLAIN) \
    COLUMN(SOCKET_BACKLOG,        "backlog",        GAUGE,     RAW_PLAIN) \
    COLUMN(SOCKET_RECEIVE_QUEUE,  "receive_queue",  GAUGE,     RAW_BYTES) \
    COLUMN(SOCKET_SEND_QUEUE,     "send_queue",     GAUGE,     RAW_BYTES) \
    COLUMN(SOCKET_RECEIVE_BUFFER, "receive_buffer", GAUGE,     RAW_BYTES) \
    COLUMN(SOCKET_DROPS,          "drops",          COUNTER32, RAW_PLAIN) \
    COLUMN(SOCKET_RECEIVED,       "received",       COUNTER,   RAW_BYTES) \
    COLUMN(SOCKET_SENT,           "sent",           COUNTER,   RAW_BYTES) \
    COLUMN(SOCKET_SEGMENTS_OUT,   "segments_out",   COUNTER32, RAW_PLAIN) \
    COLUMN(SOCKET_RETRANSMITS,    "retransmits",    COUNTER32, RAW_PLAIN) \
    COLUMN(SOCKET_UNREAD_TIME,    "unread_time",    LABEL,     RAW_MILLISECONDS) \
    COLUMN(SOCKET_ROUND_TRIP,     "round_trip",     LABEL,     RAW_MICROSECONDS) \
    /* As NETNS_NUMBER and NETNS_NAME; unknown in usetop's own namespace. */ \
    COLUMN(SOCKET_NAMESPACE,      "namespace",      LABEL,     RAW_PLAIN) \
    COLUMN(SOCKET_NETNS,          "netns",          TEXT,      RAW_PLAIN)

#define SOCKET_FIELDS(FIELD) \
    FIELD(socket, protocol, "PROTO", UNIT_TEXT, "Either tcp or udp.", \
          TEXT_FORMULA(protocol_name), .priority = 2) \
    FIELD(socket, state, "STATE", UNIT_TEXT, "Such as listen, established, close-wait or unconnected.", \
          TEXT_FORMULA(state_name), .priority = 3) \
    FIELD(socket, local, "LOCAL", UNIT_TEXT, "Its own address and port.", CURRENT(SOCKET_LOCAL), .priority = 1) \
    FIELD(socket, peer, "PEER", UNIT_TEXT, "The other end's address and port.", CURRENT(SOCKET_PEER), .priority = 1) \
    FIELD(socket, port, "PORT", UNIT_ID, "Its own port.", CURRENT(SOCKET_PORT)) \
    FIELD(socket, rx_bytes_per_s, "RX/s", UNIT_BYTES_PER_SECOND, "TCP data received.", \
          RATE(SOCKET_RECEIVED), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(socket, tx_bytes_per_s, "TX/s", UNIT_BYTES_PER_SECOND, "TCP data sent and acknowledged.", \
          RATE(SOCKET_SENT), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(socket, bytes_per_s, "BOTH/s", UNIT_BYTES_PER_SECOND, "TCP data in both directions.", \
          RATE(SOCKET_RECEIVED, SOCKET_SENT)) \
    FIELD(socket, receive_queue_bytes, "RECV-Q", UNIT_BYTES, "What the program has not read yet.", \
          CURRENT(SOCKET_RECEIVE_QUEUE), .priority = 4, .role = USE_SATURATION) \
    FIELD(socket, receive_buffer_bytes, "RCVBUF", UNIT_BYTES, "The size of its receive buffer.", \
          CURRENT(SOCKET_RECEIVE_BUFFER)) \
    FIELD(socket, receive_queue_pct, "RECV%", UNIT_PERCENT, "The unread data as a share of that buffer.", \
          RATIO(SOCKET_RECEIVE_QUEUE), PER(SOCKET_RECEIVE_BUFFER), .cap = 100, .role = USE_SATURATION) \
    FIELD(socket, unread_seconds, "UNREAD", UNIT_SECONDS, \
          "How long TCP data has lain unread, at least; for a listener, the longest on its port.", \
          CURRENT(SOCKET_UNREAD_TIME), .role = USE_SATURATION) \
    FIELD(socket, send_queue_bytes, "SEND-Q", UNIT_BYTES, "What is not yet sent, or not yet acknowledged.", \
          CURRENT(SOCKET_SEND_QUEUE), .priority = 4, .role = USE_SATURATION) \
    FIELD(socket, accept_queue, "ACCEPT-Q", UNIT_COUNT, "Connections that a listener has not accepted yet.", \
          CURRENT(SOCKET_ACCEPT_QUEUE), .priority = 6, .role = USE_SATURATION) \
    FIELD(socket, backlog, "BACKLOG", UNIT_COUNT, "The length of that queue; it overflows at one more.", \
          CURRENT(SOCKET_BACKLOG), .priority = 7) \
    FIELD(socket, drops_per_s, "DROP/s", UNIT_PER_SECOND, "Packets that it dropped, mostly for lack of room.", \
          RATE(SOCKET_DROPS), .priority = 5, .role = USE_ERRORS) \
    FIELD(socket, drops_ever, "DROPS", UNIT_COUNT, "The same since it was opened.", CURRENT(SOCKET_DROPS)) \
    FIELD(socket, retransmits_per_s, "RETR/s", UNIT_PER_SECOND, "Segments that it sent again.", \
          RATE(SOCKET_RETRANSMITS), .priority = 3, .role = USE_ERRORS) \
    FIELD(socket, retransmit_pct, "RETR%", UNIT_PERCENT, "Those as a share of all segments that it sent.", \
          RATIO(SOCKET_RETRANSMITS), PER(SOCKET_SEGMENTS_OUT), .cap = 100, .role = USE_ERRORS) \
    FIELD(socket, retransmits_ever, "RETRANS", UNIT_COUNT, "Segments sent again since it was opened.", \
          CURRENT(SOCKET_RETRANSMITS)) \
    FIELD(socket, rtt_seconds, "RTT", UNIT_SECONDS, "The smoothed round-trip time.", \
          CURRENT(SOCKET_ROUND_TRIP), .priority = 3) \
    FIELD(socket, uid, "UID", UNIT_ID, "The user who made it.", CURRENT(SOCKET_UID)) \
    FIELD(socket, inode, "INODE", UNIT_ID, "Its number in /proc/PID/fd; 0 while no process holds it.", \
          CURRENT(SOCKET_INODE)) \
    FIELD(socket, pid, "PID", UNIT_ID, "A process that holds it.", \
          CURRENT(SOCKET_PID), .priority = 2, .needs = DETAIL_SOCKET_OWNERS, .source = "/proc/PID/fd") \
    FIELD(socket, name, "NAME", UNIT_TEXT, "That process's name.", \
          CURRENT(SOCKET_NAME), .priority = 1, .needs = DETAIL_SOCKET_OWNERS, .source = "/proc/PID/fd") \
    FIELD(socket, netns, "CONTAINER", UNIT_TEXT, NETNS_NAME_HELP, CURRENT(SOCKET_NETNS), .priority = 5)
// clang-format on

DECLARE_TABLE(socket, SOCKET_COLUMNS, SOCKET_FIELDS);

// Of an ADDRESS:PORT.
bool is_loopback_address(const char *address);
bool listens_on_any_address(const Reading *listener);
