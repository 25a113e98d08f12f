// How much of the TCP traffic of this network namespace the processes' own figures explain.
#pragma once

#include "schema/schema.h"

// clang-format off
#define TCP_TRAFFIC_COLUMNS(COLUMN) \
    COLUMN(TCP_TRAFFIC_RECEIVED,       "received",       COUNTER, RAW_BYTES) \
    COLUMN(TCP_TRAFFIC_SENT,           "sent",           COUNTER, RAW_BYTES) \
    COLUMN(TCP_TRAFFIC_STRAY_RECEIVED, "stray_received", COUNTER, RAW_BYTES) \
    COLUMN(TCP_TRAFFIC_STRAY_SENT,     "stray_sent",     COUNTER, RAW_BYTES)

#define TCP_TRAFFIC_FIELDS(FIELD) \
    FIELD(tcp_traffic, rx_bytes_per_s, "RX/s", UNIT_BYTES_PER_SECOND, "TCP data received by all sockets.", \
          RATE(TCP_TRAFFIC_RECEIVED), .priority = 1, .needs = DETAIL_TASK_TRAFFIC) \
    FIELD(tcp_traffic, tx_bytes_per_s, "TX/s", UNIT_BYTES_PER_SECOND, "TCP data sent by all sockets.", \
          RATE(TCP_TRAFFIC_SENT), .priority = 1, .needs = DETAIL_TASK_TRAFFIC) \
    FIELD(tcp_traffic, unattributed_rx_bytes_per_s, "NOPID-RX/s", UNIT_BYTES_PER_SECOND, \
          "Received by sockets whose process was not found: short-lived, hidden, or the kernel.", \
          RATE(TCP_TRAFFIC_STRAY_RECEIVED), .priority = 2, .needs = DETAIL_TASK_TRAFFIC) \
    FIELD(tcp_traffic, unattributed_tx_bytes_per_s, "NOPID-TX/s", UNIT_BYTES_PER_SECOND, "Sent by such sockets.", \
          RATE(TCP_TRAFFIC_STRAY_SENT), .priority = 2, .needs = DETAIL_TASK_TRAFFIC) \
    FIELD(tcp_traffic, unattributed_pct, "NOPID%", UNIT_PERCENT, "Their share of all TCP data.", \
          RATIO(TCP_TRAFFIC_STRAY_RECEIVED, TCP_TRAFFIC_STRAY_SENT), PER(TCP_TRAFFIC_RECEIVED, TCP_TRAFFIC_SENT), \
          .priority = 1, .needs = DETAIL_TASK_TRAFFIC)
// clang-format on

DECLARE_TABLE(tcp_traffic, TCP_TRAFFIC_COLUMNS, TCP_TRAFFIC_FIELDS);
