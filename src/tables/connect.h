// How TCP connects end, by process and peer. The counters start when tracing does, or when an idle
// row comes back. Without BPF a connect counts once its socket is closed, and has no process.
#pragma once

#include "schema/schema.h"

// clang-format off
#define CONNECT_COLUMNS(COLUMN) \
    COLUMN(CONNECT_PID,         "pid",         LABEL,   RAW_PLAIN) \
    COLUMN(CONNECT_START_TIME,  "start_time",  LABEL,   RAW_TICKS) \
    COLUMN(CONNECT_PARENT,      "ppid",        LABEL,   RAW_PLAIN) \
    COLUMN(CONNECT_NAME,        "name",        TEXT,    RAW_PLAIN) \
    /* ADDRESS:PORT, or ADDRESS:* where the kernel has forgotten the port. */ \
    COLUMN(CONNECT_PEER,        "peer",        TEXT,    RAW_PLAIN) \
    /* The inode of the socket's network namespace, or 0 for usetop's own. */ \
    COLUMN(CONNECT_NAMESPACE,   "namespace",   LABEL,   RAW_PLAIN) \
    /* In the order of ConnectOutcome. */ \
    COLUMN(CONNECT_SUCCEEDED,   "succeeded",   COUNTER, RAW_PLAIN) \
    COLUMN(CONNECT_REFUSED,     "refused",     COUNTER, RAW_PLAIN) \
    COLUMN(CONNECT_UNANSWERED,  "unanswered",  COUNTER, RAW_PLAIN) \
    COLUMN(CONNECT_UNREACHABLE, "unreachable", COUNTER, RAW_PLAIN) \
    COLUMN(CONNECT_PORTLESS,    "portless",    COUNTER, RAW_PLAIN)

#define CONNECT_FIELDS(FIELD) \
    FIELD(connect, pid, "PID", UNIT_ID, "The process that connects.", CURRENT(CONNECT_PID), .priority = 1) \
    FIELD(connect, name, "NAME", UNIT_TEXT, "Its name.", CURRENT(CONNECT_NAME), .priority = 1) \
    FIELD(connect, peer, "PEER", UNIT_TEXT, "The address and port that it connects to.", \
          CURRENT(CONNECT_PEER), .priority = 1) \
    FIELD(connect, namespace, "NETNS", UNIT_ID, "The inode of its network namespace; 0 for usetop's own.", \
          CURRENT(CONNECT_NAMESPACE)) \
    FIELD(connect, succeeded_per_s, "OK/s", UNIT_PER_SECOND, "Connects that were established.", \
          RATE(CONNECT_SUCCEEDED), .priority = 1) \
    FIELD(connect, refused_per_s, "REFUSED/s", UNIT_PER_SECOND, "Connects that were refused.", \
          RATE(CONNECT_REFUSED), .priority = 1, .role = USE_ERRORS) \
    FIELD(connect, unanswered_per_s, "TIMEOUT/s", UNIT_PER_SECOND, "Connects that the kernel or the client gave up waiting for.", \
          RATE(CONNECT_UNANSWERED), .priority = 1, .role = USE_ERRORS) \
    FIELD(connect, unreachable_per_s, "UNREACH/s", UNIT_PER_SECOND, "Connects to a host or network that was reported unreachable.", \
          RATE(CONNECT_UNREACHABLE), .priority = 2, .role = USE_ERRORS) \
    FIELD(connect, portless_per_s, "NOPORT/s", UNIT_PER_SECOND, "Connects for which no local port was left.", \
          RATE(CONNECT_PORTLESS), .priority = 2, .role = USE_ERRORS)
// clang-format on

DECLARE_TABLE(connect, CONNECT_COLUMNS, CONNECT_FIELDS);
