// A row for each network namespace but usetop's own: the columns of the tcp table, and whose it is.
// The key is a network_key of its NetworkId.
#pragma once

#include "tables/tcp.h"

// Where a namespace has its name from. Recordings hold these numbers.
typedef enum NetworkOwner {
    NETWORK_OF_PROCESS = 0,
    NETWORK_OF_SERVICE = 1,
    NETWORK_WITH_NAME = 2, // in /run/netns
    NETWORK_OF_CONTAINER = 3,
    NETWORK_OF_POD = 4,
    NETWORK_OF_HOST = 5,
} NetworkOwner;

// Rows of every table tell their namespace by its inode, or by 0 for usetop's own. One whose inode
// is hidden gets a number from here on.
constexpr uint64_t FIRST_STAND_IN_NAMESPACE = (uint64_t)1 << 32;

#define NETNS_NAME_HELP                                                                   \
    "Its network namespace: the name of a pod, container, service or process, or one in " \
    "/run/netns."

// clang-format off
#define NETNS_OWN_COLUMNS(COLUMN) \
    COLUMN(NETNS_NUMBER,    "namespace", LABEL, RAW_PLAIN) \
    COLUMN(NETNS_NAME,      "name",      TEXT,  RAW_PLAIN) \
    COLUMN(NETNS_OWNER,     "owner",     LABEL, RAW_PLAIN) \
    /* The ways in: its oldest process, and its file in /run/netns. */ \
    COLUMN(NETNS_PID,       "pid",       LABEL, RAW_PLAIN) \
    COLUMN(NETNS_FILE,      "file",      TEXT,  RAW_PLAIN) \
    /* What the links of usetop's own namespace call it. */ \
    COLUMN(NETNS_NSID,      "nsid",      LABEL, RAW_PLAIN) \
    COLUMN(NETNS_CONNTRACK, "conntrack", GAUGE, RAW_PLAIN)

#define NETNS_COLUMNS(COLUMN) TCP_COLUMNS(COLUMN) NETNS_OWN_COLUMNS(COLUMN)

#define NETNS_FIELDS(FIELD) \
    FIELD(netns, name, "CONTAINER", UNIT_TEXT, "The name of its pod, container, service or oldest process, or one in /run/netns.", \
          CURRENT(NETNS_NAME), .priority = 1) \
    FIELD(netns, kind, "KIND", UNIT_TEXT, "What that names: pod, container, netns, service, process or host.", \
          TEXT_FORMULA(owner_word), .priority = 5) \
    FIELD(netns, namespace, "NETNS", UNIT_ID, "The namespace's inode.", \
          FORMULA(namespace_inode), OF(NETNS_NUMBER), .source = "/proc/PID/ns/net") \
    FIELD(netns, pid, "PID", UNIT_ID, "Its oldest process, for nsenter --net --target.", \
          CURRENT(NETNS_PID), .priority = 4, .source = "/proc/PID/ns/net") \
    PROTOCOL_FIELDS(FIELD, netns) \
    FIELD(netns, udp_sockets, "UDPSOCK", UNIT_COUNT, "UDP sockets.", \
          CURRENT(TCP_UDP_SOCKETS), .priority = 8, .source = SOCKSTAT_SOURCE) \
    FIELD(netns, conntrack, "CONNTRACK", UNIT_COUNT, "Connections that the firewall tracks in it.", \
          CURRENT(NETNS_CONNTRACK), .source = "/proc/net/stat/nf_conntrack")
// clang-format on

enum { LAST_PROTOCOL_COLUMN = TCP_FRAGMENT_QUEUES, NETNS_OWN_COLUMNS(SCHEMA_COLUMN_ID) };
DECLARE_FIELDS(netns, NETNS_FIELDS);

// A formula: the namespace in the field's OF(...), unless its inode is hidden.
double namespace_inode(const Reading *reading, const Field *field);
