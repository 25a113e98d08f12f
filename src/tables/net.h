// A row for each network interface: in `net` those of usetop's own network namespace, and in
// `netns_link` those of the others. The key is a network_key of its index or, from /proc, its name.
#pragma once

#include "schema/schema.h"

// clang-format off
#define NET_COLUMNS(COLUMN) \
    COLUMN(NET_NAME,              "name",              TEXT,      RAW_PLAIN) \
    COLUMN(NET_INDEX,             "index",             LABEL,     RAW_PLAIN) \
    /* In the order of /proc/net/dev, and merged as there: drops include a full ring's. */ \
    COLUMN(NET_RX,                "rx",                COUNTER,   RAW_BYTES) \
    COLUMN(NET_RX_PACKETS,        "rx_packets",        COUNTER,   RAW_PLAIN) \
    COLUMN(NET_RX_ERRORS,         "rx_errors",         COUNTER,   RAW_PLAIN) \
    COLUMN(NET_RX_DROPS,          "rx_drops",          COUNTER,   RAW_PLAIN) \
    COLUMN(NET_RX_FIFO_ERRORS,    "rx_fifo_errors",    COUNTER,   RAW_PLAIN) \
    COLUMN(NET_RX_FRAME_ERRORS,   "rx_frame_errors",   COUNTER,   RAW_PLAIN) \
    COLUMN(NET_RX_COMPRESSED,     "rx_compressed",     COUNTER,   RAW_PLAIN) \
    COLUMN(NET_RX_MULTICAST,      "rx_multicast",      COUNTER,   RAW_PLAIN) \
    COLUMN(NET_TX,                "tx",                COUNTER,   RAW_BYTES) \
    COLUMN(NET_TX_PACKETS,        "tx_packets",        COUNTER,   RAW_PLAIN) \
    COLUMN(NET_TX_ERRORS,         "tx_errors",         COUNTER,   RAW_PLAIN) \
    COLUMN(NET_TX_DROPS,          "tx_drops",          COUNTER,   RAW_PLAIN) \
    COLUMN(NET_TX_FIFO_ERRORS,    "tx_fifo_errors",    COUNTER,   RAW_PLAIN) \
    COLUMN(NET_COLLISIONS,        "collisions",        COUNTER,   RAW_PLAIN) \
    COLUMN(NET_CARRIER_ERRORS,    "carrier_errors",    COUNTER,   RAW_PLAIN) \
    COLUMN(NET_TX_COMPRESSED,     "tx_compressed",     COUNTER,   RAW_PLAIN) \
    COLUMN(NET_RX_MISSED,         "rx_missed",         COUNTER,   RAW_PLAIN) \
    COLUMN(NET_QDISC,             "qdisc",             TEXT,      RAW_PLAIN) \
    COLUMN(NET_QDISC_DROPS,       "qdisc_drops",       COUNTER32, RAW_PLAIN) \
    COLUMN(NET_QDISC_OVERLIMITS,  "qdisc_overlimits",  COUNTER32, RAW_PLAIN) \
    COLUMN(NET_QDISC_BACKLOG,     "qdisc_backlog",     GAUGE,     RAW_BYTES) \
    COLUMN(NET_KIND,              "kind",              TEXT,      RAW_PLAIN) \
    COLUMN(NET_UP,                "up",                LABEL,     RAW_PLAIN) \
    COLUMN(NET_MTU,               "mtu",               LABEL,     RAW_BYTES) \
    COLUMN(NET_SPEED,             "speed",             LABEL,     RAW_MEGABITS) \
    COLUMN(NET_HALF_DUPLEX,       "half_duplex",       LABEL,     RAW_PLAIN) \
    COLUMN(NET_OUTER,             "outer",             LABEL,     RAW_PLAIN) \
    COLUMN(NET_CARRIER_CHANGES,   "carrier_changes",   COUNTER32, RAW_PLAIN) \
    COLUMN(NET_BEST_SPEED,        "best_speed",        LABEL,     RAW_MEGABITS) \
    /* Of a bond. The last is unknown while all are up. */ \
    COLUMN(NET_MEMBERS,           "members",           LABEL,     RAW_PLAIN) \
    COLUMN(NET_MEMBERS_UP,        "members_up",        LABEL,     RAW_PLAIN) \
    COLUMN(NET_MEMBERS_DOWN,      "members_down",      TEXT,      RAW_PLAIN) \
    /* As NETNS_NUMBER and NETNS_NAME; unknown in usetop's own namespace. */ \
    COLUMN(NET_NAMESPACE,         "namespace",         LABEL,     RAW_PLAIN) \
    COLUMN(NET_NETNS,             "netns",             TEXT,      RAW_PLAIN) \
    /* Of a link whose other end is in another namespace. Only `net` has the last two. */ \
    COLUMN(NET_PEER_INDEX,        "peer_index",        LABEL,     RAW_PLAIN) \
    COLUMN(NET_PEER_NSID,         "peer_nsid",         LABEL,     RAW_PLAIN) \
    COLUMN(NET_PEER_NAMESPACE,    "peer_namespace",    LABEL,     RAW_PLAIN) \
    COLUMN(NET_PEER_NETNS,        "peer_netns",        TEXT,      RAW_PLAIN)

#define LINK_FIELDS(FIELD, table) \
    FIELD(table, name, "LINK", UNIT_TEXT, "The interface's name.", \
          CURRENT(NET_NAME), .priority = 1, .alias = "IFACE") \
    FIELD(table, busy_pct, "BUSY%", UNIT_PERCENT, "The busier direction as a share of the link's speed, where it has one.", \
          FORMULA(link_share), OF(NET_RX), .cap = 100, .priority = 1, .role = USE_UTILIZATION, .alias = "%ifutil") \
    FIELD(table, rx_bytes_per_s, "RX/s", UNIT_BYTES_PER_SECOND, "Data received.", \
          RATE(NET_RX), .priority = 1, .alias = "rxkB/s") \
    FIELD(table, tx_bytes_per_s, "TX/s", UNIT_BYTES_PER_SECOND, "Data sent.", \
          RATE(NET_TX), .priority = 1, .alias = "txkB/s") \
    FIELD(table, bytes_per_s, "NET/s", UNIT_BYTES_PER_SECOND, "Data received and sent together.", \
          RATE(NET_RX, NET_TX)) \
    FIELD(table, rx_packets_per_s, "RXPKT/s", UNIT_PER_SECOND, "Packets received.", \
          RATE(NET_RX_PACKETS), .priority = 2, .alias = "rxpck/s") \
    FIELD(table, tx_packets_per_s, "TXPKT/s", UNIT_PER_SECOND, "Packets sent.", \
          RATE(NET_TX_PACKETS), .priority = 2, .alias = "txpck/s") \
    FIELD(table, packets_per_s, "PKT/s", UNIT_PER_SECOND, "Packets received and sent together.", \
          RATE(NET_RX_PACKETS, NET_TX_PACKETS)) \
    FIELD(table, drops_per_s, "DROP/s", UNIT_PER_SECOND, "Packets dropped on the way in, on the way out and by the qdisc.", \
          RATE(NET_RX_DROPS, NET_TX_DROPS, NET_QDISC_DROPS), .priority = 1, .role = USE_SATURATION) \
    FIELD(table, errors_per_s, "ERR/s", UNIT_PER_SECOND, "Bad packets received, and sends that failed.", \
          RATE(NET_RX_ERRORS, NET_TX_ERRORS), .priority = 2, .role = USE_ERRORS) \
    FIELD(table, drops, "DROPS", UNIT_COUNT, "Packets dropped in this interval.", \
          DELTA(NET_RX_DROPS, NET_TX_DROPS, NET_QDISC_DROPS), .role = USE_SATURATION) \
    FIELD(table, errors, "ERRORS", UNIT_COUNT, "Errors in this interval.", \
          DELTA(NET_RX_ERRORS, NET_TX_ERRORS), .role = USE_ERRORS) \
    FIELD(table, rx_drops_per_s, "RXDROP/s", UNIT_PER_SECOND, \
          "Packets dropped on the way in; unknown protocols count too.", \
          RATE(NET_RX_DROPS), .priority = 5, .role = USE_SATURATION) \
    FIELD(table, rx_missed_per_s, "MISSED/s", UNIT_PER_SECOND, "The part of those drops for which the card had no room.", \
          RATE(NET_RX_MISSED), .priority = 7, .role = USE_SATURATION) \
    FIELD(table, rx_discards_per_s, "DISCARD/s", UNIT_PER_SECOND, "The rest of those drops, which the card had received.", \
          FORMULA(discard_rate), OF(NET_RX_DROPS)) \
    FIELD(table, tx_drops_per_s, "TXDROP/s", UNIT_PER_SECOND, "Packets that the driver dropped on the way out.", \
          RATE(NET_TX_DROPS), .priority = 5, .role = USE_SATURATION) \
    FIELD(table, qdisc_drops_per_s, "QDROP/s", UNIT_PER_SECOND, "Packets that the send queue dropped.", \
          RATE(NET_QDISC_DROPS), .priority = 4, .role = USE_SATURATION) \
    FIELD(table, qdisc_overlimits_per_s, "QLIMIT/s", UNIT_PER_SECOND, "Times that a rate limit held packets back.", \
          RATE(NET_QDISC_OVERLIMITS), .role = USE_SATURATION) \
    FIELD(table, qdisc_backlog_bytes, "BACKLOG", UNIT_BYTES, "Data in the send queue now.", \
          CURRENT(NET_QDISC_BACKLOG), .priority = 4, .role = USE_SATURATION) \
    FIELD(table, rx_errors_per_s, "RXERR/s", UNIT_PER_SECOND, "Bad packets received.", \
          RATE(NET_RX_ERRORS), .priority = 7, .role = USE_ERRORS) \
    FIELD(table, tx_errors_per_s, "TXERR/s", UNIT_PER_SECOND, "Sends that failed.", \
          RATE(NET_TX_ERRORS), .priority = 7, .role = USE_ERRORS) \
    FIELD(table, collisions_per_s, "COLL/s", UNIT_PER_SECOND, "Collisions while sending.", \
          RATE(NET_COLLISIONS), .role = USE_ERRORS) \
    FIELD(table, carrier_errors_per_s, "TXCARR/s", UNIT_PER_SECOND, "Sends that lost the carrier or were aborted.", \
          RATE(NET_CARRIER_ERRORS), .role = USE_ERRORS) \
    FIELD(table, rx_frame_errors_per_s, "RXFRAM/s", UNIT_PER_SECOND, "Frames with a bad length, alignment or checksum.", \
          RATE(NET_RX_FRAME_ERRORS), .role = USE_ERRORS) \
    FIELD(table, rx_fifo_errors_per_s, "RXFIFO/s", UNIT_PER_SECOND, "Overruns of the card's receive buffer.", \
          RATE(NET_RX_FIFO_ERRORS), .role = USE_ERRORS) \
    FIELD(table, tx_fifo_errors_per_s, "TXFIFO/s", UNIT_PER_SECOND, "Underruns of the card's send buffer.", \
          RATE(NET_TX_FIFO_ERRORS), .role = USE_ERRORS) \
    FIELD(table, rx_multicast_per_s, "MCAST/s", UNIT_PER_SECOND, "Multicast packets received.", \
          RATE(NET_RX_MULTICAST), .priority = 8, .alias = "rxmcst/s") \
    FIELD(table, rx_compressed_per_s, "RXCMP/s", UNIT_PER_SECOND, "Compressed packets received.", \
          RATE(NET_RX_COMPRESSED)) \
    FIELD(table, tx_compressed_per_s, "TXCMP/s", UNIT_PER_SECOND, "Compressed packets sent.", \
          RATE(NET_TX_COMPRESSED)) \
    FIELD(table, speed_bytes_per_s, "SPEED", UNIT_BYTES_PER_SECOND, "What the link can carry; software links have no speed.", \
          CURRENT(NET_SPEED), .priority = 6, .source = "ethtool") \
    FIELD(table, half_duplex, "HALF", UNIT_BOOLEAN, "Whether the two directions share that speed.", \
          CURRENT(NET_HALF_DUPLEX), .source = "ethtool") \
    FIELD(table, index, "INDEX", UNIT_ID, "The interface's index.", \
          CURRENT(NET_INDEX)) \
    FIELD(table, up, "UP", UNIT_BOOLEAN, "Whether it is switched on and has a carrier.", \
          CURRENT(NET_UP)) \
    FIELD(table, mtu_bytes, "MTU", UNIT_BYTES, "The largest packet that it sends.", \
          CURRENT(NET_MTU)) \
    FIELD(table, outer, "OUTER", UNIT_BOOLEAN, \
          "Whether totals count it: network cards do or, without any, the links that lead outside.", \
          CURRENT(NET_OUTER)) \
    FIELD(table, kind, "KIND", UNIT_TEXT, "device for a network card, or loopback, veth, bridge, bond, vlan and so on.", \
          CURRENT(NET_KIND), .priority = 8) \
    FIELD(table, qdisc, "QDISC", UNIT_TEXT, "The discipline of its send queue.", \
          CURRENT(NET_QDISC), .priority = 8)

#define NET_FIELDS(FIELD) \
    LINK_FIELDS(FIELD, net) \
    FIELD(net, carrier_changes, "FLAPS", UNIT_COUNT, "Times that its carrier came or went in this interval.", \
          DELTA(NET_CARRIER_CHANGES), .role = USE_ERRORS) \
    FIELD(net, best_speed_bytes_per_s, "BEST", UNIT_BYTES_PER_SECOND, \
          "The highest speed that it has had while usetop watched, or that both its ends offer.", \
          CURRENT(NET_BEST_SPEED), .source = "ethtool") \
    FIELD(net, members, "MEMBERS", UNIT_COUNT, "The links in a bond.", \
          CURRENT(NET_MEMBERS), .source = "/proc/net/bonding") \
    FIELD(net, members_up, "MEMBERSUP", UNIT_COUNT, "Those of them that work.", \
          CURRENT(NET_MEMBERS_UP), .source = "/proc/net/bonding") \
    FIELD(net, members_down, "DOWN", UNIT_TEXT, "The names of the others.", \
          CURRENT(NET_MEMBERS_DOWN), .source = "/proc/net/bonding") \
    FIELD(net, container, "CONTAINER", UNIT_TEXT, "For a veth, the container or other namespace that it leads to.", \
          CURRENT(NET_PEER_NETNS), .needs = DETAIL_PROCESSES)

#define NETNS_LINK_FIELDS(FIELD) \
    FIELD(netns_link, netns, "CONTAINER", UNIT_TEXT, NETNS_NAME_HELP, CURRENT(NET_NETNS), .priority = 1) \
    LINK_FIELDS(FIELD, netns_link) \
    FIELD(netns_link, namespace, "NETNS", UNIT_ID, "The inode of its network namespace.", \
          FORMULA(namespace_inode), OF(NET_NAMESPACE))
// clang-format on

DECLARE_TABLE(net, NET_COLUMNS, NET_FIELDS);
DECLARE_FIELDS(netns_link, NETNS_LINK_FIELDS);
