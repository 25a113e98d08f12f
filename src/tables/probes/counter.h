// Event counts over one run, and the ratios between them.
#pragma once

#include "schema/schema.h"

typedef enum CounterState {
    COUNTER_COUNTED,
    COUNTER_NOT_COUNTED, // it never had its turn on the processor's counters
    COUNTER_NOT_SUPPORTED,
    COUNTER_NOT_PERMITTED,
} CounterState;

// clang-format off
#define COUNTER_COLUMNS(COLUMN) \
    COLUMN(COUNTER_EVENT,         "event",         TEXT,  RAW_PLAIN) \
    COLUMN(COUNTER_STATE,         "state",         LABEL, RAW_PLAIN) \
    COLUMN(COUNTER_IS_TIME,       "is_time",       LABEL, RAW_PLAIN) \
    COLUMN(COUNTER_COUNT,         "count",         REAL,  RAW_PLAIN) \
    COLUMN(COUNTER_RATE,          "rate",          REAL,  RAW_PLAIN) \
    COLUMN(COUNTER_RUNNING_SHARE, "running_share", REAL,  RAW_PLAIN)

#define COUNTER_FIELDS(FIELD) \
    FIELD(counter, event, "EVENT", UNIT_TEXT, "The event's name.", \
          CURRENT(COUNTER_EVENT), .priority = 1) \
    FIELD(counter, state, "STATE", UNIT_TEXT, "One of counted, not counted, not supported and not permitted.", \
          TEXT_FORMULA(state_name), .priority = 1) \
    FIELD(counter, count, "COUNT", UNIT_COUNT, "How often it happened, scaled up if it was counted part of the time. The clocks count nanoseconds.", \
          CURRENT(COUNTER_COUNT), .priority = 1) \
    FIELD(counter, count_per_s, "PER SECOND", UNIT_PER_SECOND, "The same for each second of the run.", \
          CURRENT(COUNTER_RATE), .priority = 2) \
    FIELD(counter, running_pct, "COUNTED%", UNIT_PERCENT, "The share of the time in which it was counted.", \
          CURRENT(COUNTER_RUNNING_SHARE), .priority = 3)

#define EFFICIENCY_COLUMNS(COLUMN) \
    COLUMN(EFFICIENCY_CPU_SECONDS,   "cpu_seconds",   REAL, RAW_PLAIN) \
    COLUMN(EFFICIENCY_CPUS,          "cpus",          REAL, RAW_PLAIN) \
    COLUMN(EFFICIENCY_FREQUENCY,     "frequency",     REAL, RAW_PLAIN) \
    COLUMN(EFFICIENCY_IPC,           "ipc",           REAL, RAW_PLAIN) \
    COLUMN(EFFICIENCY_BRANCH_MISSES, "branch_misses", REAL, RAW_PLAIN) \
    COLUMN(EFFICIENCY_CACHE_MISSES,  "cache_misses",  REAL, RAW_PLAIN) \
    COLUMN(EFFICIENCY_TLB_MISSES,    "tlb_misses",    REAL, RAW_PLAIN)

#define EFFICIENCY_FIELDS(FIELD) \
    FIELD(efficiency, cpu_seconds, "TIME", UNIT_SECONDS, "The target's CPU time.", \
          CURRENT(EFFICIENCY_CPU_SECONDS), .priority = 1) \
    FIELD(efficiency, cpu_pct, "CPU%", UNIT_PERCENT, "The same as a share of the run; 100 is one CPU.", \
          CURRENT(EFFICIENCY_CPUS), .priority = 1) \
    FIELD(efficiency, frequency_hertz, "FREQ", UNIT_HERTZ, "Cycles for each second of CPU time.", \
          CURRENT(EFFICIENCY_FREQUENCY), .priority = 2) \
    FIELD(efficiency, ipc, "IPC", UNIT_NUMBER, "Instructions for each cycle.", \
          CURRENT(EFFICIENCY_IPC), .priority = 1) \
    FIELD(efficiency, branch_miss_pct, "BRMISS%", UNIT_PERCENT, "The share of branches that were mispredicted.", \
          CURRENT(EFFICIENCY_BRANCH_MISSES), .priority = 2) \
    FIELD(efficiency, cache_miss_pct, "CAMISS%", UNIT_PERCENT, "The share of cache references that missed.", \
          CURRENT(EFFICIENCY_CACHE_MISSES), .priority = 2) \
    FIELD(efficiency, tlb_mpki, "TLBMPKI", UNIT_NUMBER, "Reads that missed the TLB, for each 1,000 instructions.", \
          CURRENT(EFFICIENCY_TLB_MISSES), .priority = 2)
// clang-format on

DECLARE_TABLE(counter, COUNTER_COLUMNS, COUNTER_FIELDS);
DECLARE_TABLE(efficiency, EFFICIENCY_COLUMNS, EFFICIENCY_FIELDS);
