// The machine as a whole.
#pragma once

#include "tables/schema.h"

// clang-format off
#define SYSTEM_COLUMNS(COLUMN) \
    COLUMN(SYSTEM_HOSTNAME,         "hostname",         TEXT,    RAW_PLAIN) \
    COLUMN(SYSTEM_CPUS,             "cpus",             GAUGE,   RAW_PLAIN) \
    COLUMN(SYSTEM_INTERRUPTS,       "interrupts",       COUNTER, RAW_PLAIN) \
    COLUMN(SYSTEM_CONTEXT_SWITCHES, "context_switches", COUNTER, RAW_PLAIN) \
    COLUMN(SYSTEM_FORKS,            "forks",            COUNTER, RAW_PLAIN) \
    COLUMN(SYSTEM_RUNNING,          "running",          GAUGE,   RAW_PLAIN) \
    COLUMN(SYSTEM_BLOCKED,          "blocked",          GAUGE,   RAW_PLAIN)

#define SYSTEM_FIELDS(FIELD) \
    FIELD(system, hostname, "HOST", UNIT_TEXT, "The machine's name.", \
          CURRENT(SYSTEM_HOSTNAME), .source = "/proc/sys/kernel/hostname") \
    FIELD(system, cpus, "CPUS", UNIT_COUNT, "Online CPUs.", \
          CURRENT(SYSTEM_CPUS)) \
    FIELD(system, busy_pct, "BUSY%", UNIT_PERCENT, "All CPUs' time but idle, iowait and steal.", \
          TOTAL_OF(cpu_busy_pct), .priority = 1, .role = USE_UTILIZATION) \
    FIELD(system, context_switches_per_s, "CSW/s", UNIT_PER_SECOND, "Context switches.", \
          RATE(SYSTEM_CONTEXT_SWITCHES), .priority = 3, .alias = "cswch/s") \
    FIELD(system, forks_per_s, "FORK/s", UNIT_PER_SECOND, "New processes and threads.", \
          RATE(SYSTEM_FORKS), .priority = 3, .alias = "proc/s") \
    FIELD(system, interrupts_per_s, "INTR/s", UNIT_PER_SECOND, "Hardware interrupts.", \
          RATE(SYSTEM_INTERRUPTS), .priority = 4, .alias = "intr/s")
// clang-format on

DECLARE_TABLE(system, SYSTEM_COLUMNS, SYSTEM_FIELDS);
