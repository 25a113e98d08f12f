// Packet processing on each online CPU. The key is {its number}.
#pragma once

#include "schema/schema.h"

// clang-format off
#define SOFTNET_COLUMNS(COLUMN) \
    COLUMN(SOFTNET_CPU,         "cpu",         LABEL,     RAW_PLAIN) \
    COLUMN(SOFTNET_PACKETS,     "packets",     COUNTER32, RAW_PLAIN) \
    COLUMN(SOFTNET_DROPS,       "drops",       COUNTER32, RAW_PLAIN) \
    COLUMN(SOFTNET_SQUEEZES,    "squeezes",    COUNTER32, RAW_PLAIN) \
    COLUMN(SOFTNET_STEERED,     "steered",     COUNTER32, RAW_PLAIN) \
    COLUMN(SOFTNET_FLOW_LIMITS, "flow_limits", COUNTER32, RAW_PLAIN) \
    COLUMN(SOFTNET_BACKLOG,     "backlog",     GAUGE,     RAW_PLAIN)

#define SOFTNET_FIELDS(FIELD) \
    FIELD(softnet, cpu, "CPU", UNIT_ID, "The CPU's number.", \
          CURRENT(SOFTNET_CPU), .priority = 1) \
    FIELD(softnet, packets_per_s, "PKT/s", UNIT_PER_SECOND, "Incoming packets that it processed.", \
          RATE(SOFTNET_PACKETS), .priority = 1, .alias = "total/s") \
    FIELD(softnet, drops_per_s, "DROP/s", UNIT_PER_SECOND, "Packets dropped because its input queue was full.", \
          RATE(SOFTNET_DROPS), .priority = 1, .role = USE_SATURATION, .alias = "dropd/s") \
    FIELD(softnet, squeezes_per_s, "SQUEEZE/s", UNIT_PER_SECOND, "Times that it ran out of budget with packets left.", \
          RATE(SOFTNET_SQUEEZES), .priority = 1, .role = USE_SATURATION, .alias = "squeezd/s") \
    FIELD(softnet, steered_per_s, "RPS/s", UNIT_PER_SECOND, "Times that another CPU woke it to process packets.", \
          RATE(SOFTNET_STEERED), .priority = 3, .alias = "rx_rps/s") \
    FIELD(softnet, flow_limits_per_s, "FLOWLIM/s", UNIT_PER_SECOND, "Packets dropped to keep one flow from crowding out others.", \
          RATE(SOFTNET_FLOW_LIMITS), .priority = 3, .role = USE_SATURATION, .alias = "flw_lim/s") \
    FIELD(softnet, backlog, "BACKLOG", UNIT_COUNT, "Packets in its input queue now.", \
          CURRENT(SOFTNET_BACKLOG), .priority = 2, .role = USE_SATURATION, .alias = "blg_len")
// clang-format on

DECLARE_TABLE(softnet, SOFTNET_COLUMNS, SOFTNET_FIELDS);
