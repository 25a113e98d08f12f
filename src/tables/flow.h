// What each process sends and receives, by interface and peer, in every network namespace. The
// counters start when tracing does, or when an idle row comes back.
//
// Bytes are those of IP packets as they are offered to the interface, so they include the datagrams
// that its qdisc then drops. TCP data counts once, however often it is sent. Traffic within the
// machine has two rows: the sender's and the receiver's.
#pragma once

#include "schema/schema.h"

// clang-format off
#define FLOW_COLUMNS(COLUMN) \
    /* These four are unknown where the owner is. */ \
    COLUMN(FLOW_PID,        "pid",        LABEL,   RAW_PLAIN) \
    COLUMN(FLOW_START_TIME, "start_time", LABEL,   RAW_TICKS) \
    COLUMN(FLOW_PARENT,     "ppid",       LABEL,   RAW_PLAIN) \
    COLUMN(FLOW_NAME,       "name",       TEXT,    RAW_PLAIN) \
    COLUMN(FLOW_PROTOCOL,   "protocol",   TEXT,    RAW_PLAIN) \
    COLUMN(FLOW_INTERFACE,  "interface",  TEXT,    RAW_PLAIN) \
    /* ADDRESS:PORT. A row for many ports has ADDRESS:*, and one for many peers has *:*. */ \
    COLUMN(FLOW_PEER,       "peer",       TEXT,    RAW_PLAIN) \
    /* The inode of the interface's network namespace, or 0 for usetop's own. */ \
    COLUMN(FLOW_NAMESPACE,  "namespace",  LABEL,   RAW_PLAIN) \
    /* These two name links of usetop's own namespace. Spaces separate those of the second. */ \
    COLUMN(FLOW_OTHER_END,  "other_end",  TEXT,    RAW_PLAIN) \
    COLUMN(FLOW_VIA,        "via",        TEXT,    RAW_PLAIN) \
    COLUMN(FLOW_RX_BYTES,   "rx",         COUNTER, RAW_BYTES) \
    COLUMN(FLOW_RX_PACKETS, "rx_packets", COUNTER, RAW_PLAIN) \
    COLUMN(FLOW_TX_BYTES,   "tx",         COUNTER, RAW_BYTES) \
    COLUMN(FLOW_TX_PACKETS, "tx_packets", COUNTER, RAW_PLAIN)

#define FLOW_FIELDS(FIELD) \
    FIELD(flow, pid, "PID", UNIT_ID, "The process that uses the socket.", CURRENT(FLOW_PID), .priority = 1) \
    FIELD(flow, ppid, "PPID", UNIT_ID, "Its parent.", CURRENT(FLOW_PARENT)) \
    FIELD(flow, name, "NAME", UNIT_TEXT, "Its name.", CURRENT(FLOW_NAME), .priority = 1) \
    FIELD(flow, protocol, "PROTO", UNIT_TEXT, "Either tcp or udp.", CURRENT(FLOW_PROTOCOL), .priority = 2) \
    FIELD(flow, interface, "LINK", UNIT_TEXT, "The interface, as its own network namespace names it.", \
          CURRENT(FLOW_INTERFACE), .priority = 1) \
    FIELD(flow, peer, "PEER", UNIT_TEXT, "The other end's address and port; a * stands for many.", \
          CURRENT(FLOW_PEER), .priority = 1) \
    FIELD(flow, rx_bytes_per_s, "RX/s", UNIT_BYTES_PER_SECOND, "Data received, with its IP headers.", \
          RATE(FLOW_RX_BYTES), .priority = 1) \
    FIELD(flow, tx_bytes_per_s, "TX/s", UNIT_BYTES_PER_SECOND, "Data sent, even if the send queue then drops it.", \
          RATE(FLOW_TX_BYTES), .priority = 1) \
    FIELD(flow, bytes_per_s, "NET/s", UNIT_BYTES_PER_SECOND, "Data received and sent together.", \
          RATE(FLOW_RX_BYTES, FLOW_TX_BYTES)) \
    FIELD(flow, rx_bytes, "RX", UNIT_BYTES, "Data received in this interval.", DELTA(FLOW_RX_BYTES)) \
    FIELD(flow, tx_bytes, "TX", UNIT_BYTES, "Data sent in this interval.", DELTA(FLOW_TX_BYTES)) \
    FIELD(flow, rx_packets_per_s, "RXPKT/s", UNIT_PER_SECOND, "Packets received; a batch of segments counts once.", \
          RATE(FLOW_RX_PACKETS), .priority = 3) \
    FIELD(flow, tx_packets_per_s, "TXPKT/s", UNIT_PER_SECOND, "Packets sent; a batch of segments counts once.", \
          RATE(FLOW_TX_PACKETS), .priority = 3) \
    FIELD(flow, packets_per_s, "PKT/s", UNIT_PER_SECOND, "Packets received and sent together.", \
          RATE(FLOW_RX_PACKETS, FLOW_TX_PACKETS)) \
    FIELD(flow, namespace, "NETNS", UNIT_ID, "The inode of the interface's network namespace; 0 for usetop's own.", \
          CURRENT(FLOW_NAMESPACE)) \
    FIELD(flow, other_end, "END", UNIT_TEXT, "For a veth, its other end, where that is in usetop's namespace.", \
          CURRENT(FLOW_OTHER_END), .priority = 4) \
    FIELD(flow, via, "VIA", UNIT_TEXT, "The further links of usetop's namespace that its packets leave through.", \
          CURRENT(FLOW_VIA), .priority = 5)
// clang-format on

DECLARE_TABLE(flow, FLOW_COLUMNS, FLOW_FIELDS);

#define FLOW_MANY_PEERS "*:*"

// Whether the flow passes this link: as its interface, as the other end of its
// veth, or further on, as a container's traffic passes the machine's uplink.
bool flow_uses_link(const Row *flow, const Row *link);
// Whether that link receives what the flow sends, as the other end of a veth does.
bool flow_is_reversed_on(const Row *flow, const Row *link);
