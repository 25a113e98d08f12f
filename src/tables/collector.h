// usetop's own collectors. The key is {the hash of the name}.
#pragma once

#include "schema/schema.h"

// Recordings hold these numbers.
typedef enum CollectorState {
    COLLECTOR_OK = 0,
    COLLECTOR_PARTIAL = 1,
    COLLECTOR_NOT_PERMITTED = 2,
    COLLECTOR_UNAVAILABLE = 3,
    COLLECTOR_FAILED = 4,
    COLLECTOR_IDLE = 5,
} CollectorState;

// clang-format off
#define COLLECTOR_COLUMNS(COLUMN) \
    COLUMN(COLLECTOR_NAME,      "name",      TEXT,    RAW_PLAIN) \
    COLUMN(COLLECTOR_STATE,     "state",     LABEL,   RAW_PLAIN) \
    COLUMN(COLLECTOR_METHOD,    "method",    TEXT,    RAW_PLAIN) \
    COLUMN(COLLECTOR_REASON,    "reason",    TEXT,    RAW_PLAIN) \
    COLUMN(COLLECTOR_ADVICE,    "advice",    TEXT,    RAW_PLAIN) \
    COLUMN(COLLECTOR_CPU_TIME,  "cpu_time",  COUNTER, RAW_MICROSECONDS) \
    COLUMN(COLLECTOR_SLOWED_TO, "slowed_to", LABEL,   RAW_MILLISECONDS)

#define COLLECTOR_FIELDS(FIELD) \
    FIELD(collector, name, "COLLECTOR", UNIT_TEXT, "The collector's name.", \
          CURRENT(COLLECTOR_NAME), .priority = 1) \
    FIELD(collector, state, "STATE", UNIT_TEXT, \
          "One of ok, partial, not permitted, unavailable, failed, and idle (nobody asks for it).", \
          TEXT_FORMULA(state_name), .priority = 1) \
    FIELD(collector, method, "METHOD", UNIT_TEXT, "How it reads, where there is a choice: bpf, taskstats or proc.", \
          CURRENT(COLLECTOR_METHOD), .priority = 2) \
    FIELD(collector, cpu_pct, "CPU%", UNIT_PERCENT, "Its CPU use; 100 is one CPU.", \
          RATE(COLLECTOR_CPU_TIME), .priority = 3) \
    FIELD(collector, cost_seconds, "COST", UNIT_SECONDS, "Its CPU time in this interval.", \
          DELTA(COLLECTOR_CPU_TIME), .priority = 1) \
    FIELD(collector, cpu_time_seconds, "TIME", UNIT_SECONDS, "Its CPU time since usetop started.", \
          CURRENT(COLLECTOR_CPU_TIME), .priority = 4) \
    FIELD(collector, slowed_to_seconds, "EVERY", UNIT_SECONDS, \
          "The time between its reads, while it has slowed itself because they are expensive.", \
          CURRENT(COLLECTOR_SLOWED_TO), .priority = 2) \
    FIELD(collector, reason, "REASON", UNIT_TEXT, "What it cannot read, and why.", \
          CURRENT(COLLECTOR_REASON), .priority = 1) \
    FIELD(collector, advice, "TO SEE MORE", UNIT_TEXT, "The privilege or setting that would add the rest.", \
          CURRENT(COLLECTOR_ADVICE), .priority = 2)
// clang-format on

DECLARE_TABLE(collector, COLLECTOR_COLUMNS, COLLECTOR_FIELDS);
