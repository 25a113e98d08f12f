// The NUMA nodes of a machine that has several. The key is {the node, the hash of its CPU list}.
#pragma once

#include "schema/schema.h"

// clang-format off
#define NUMA_COLUMNS(COLUMN) \
    COLUMN(NUMA_NODE,      "node",      LABEL,   RAW_PLAIN) \
    COLUMN(NUMA_CPU_LIST,  "cpu_list",  TEXT,    RAW_PLAIN) \
    COLUMN(NUMA_CPUS,      "cpus",      GAUGE,   RAW_PLAIN) \
    COLUMN(NUMA_BUSY,      "busy",      COUNTER, RAW_TICKS) \
    COLUMN(NUMA_NOT_BUSY,  "not_busy",  COUNTER, RAW_TICKS) \
    COLUMN(NUMA_TOTAL,     "total",     GAUGE,   RAW_KIB) \
    COLUMN(NUMA_FREE,      "free",      GAUGE,   RAW_KIB) \
    COLUMN(NUMA_FILE,      "file",      GAUGE,   RAW_KIB) \
    COLUMN(NUMA_ANONYMOUS, "anonymous", GAUGE,   RAW_KIB) \
    COLUMN(NUMA_LOCAL,     "local",     COUNTER, RAW_PLAIN) \
    COLUMN(NUMA_REMOTE,    "remote",    COUNTER, RAW_PLAIN) \
    COLUMN(NUMA_MISSES,    "misses",    COUNTER, RAW_PLAIN) \
    COLUMN(NUMA_FOREIGN,   "foreign",   COUNTER, RAW_PLAIN)

#define NUMA_FIELDS(FIELD) \
    FIELD(numa, node, "NODE", UNIT_ID, "The node's number.", CURRENT(NUMA_NODE), .priority = 1) \
    FIELD(numa, cpus, "CPUS", UNIT_COUNT, "Its online CPUs.", CURRENT(NUMA_CPUS), .priority = 4) \
    FIELD(numa, busy_pct, "BUSY%", UNIT_PERCENT, "Its CPUs' time but idle, iowait and steal.", \
          RATIO(NUMA_BUSY), PER(NUMA_BUSY, NUMA_NOT_BUSY), .priority = 1, .role = USE_UTILIZATION, \
          .source = "/proc/stat") \
    FIELD(numa, total_bytes, "TOTAL", UNIT_BYTES, "Its memory.", CURRENT(NUMA_TOTAL), .priority = 2) \
    FIELD(numa, free_bytes, "FREE", UNIT_BYTES, "Its memory that holds nothing, not even cache.", \
          CURRENT(NUMA_FREE), .priority = 1) \
    FIELD(numa, anonymous_bytes, "ANON", UNIT_BYTES, "Programs' heaps and stacks on it.", \
          CURRENT(NUMA_ANONYMOUS), .priority = 3) \
    FIELD(numa, file_bytes, "FILE", UNIT_BYTES, "Page cache on it.", CURRENT(NUMA_FILE), .priority = 3) \
    FIELD(numa, allocations_per_s, "ALLOC/s", UNIT_PER_SECOND, "Allocations of its memory.", \
          RATE(NUMA_LOCAL, NUMA_REMOTE), .priority = 4) \
    FIELD(numa, remote_pct, "REMOTE%", UNIT_PERCENT, "The share of them made for a task on another node.", \
          RATIO(NUMA_REMOTE), PER(NUMA_LOCAL, NUMA_REMOTE), .priority = 2) \
    FIELD(numa, misses_per_s, "MISS/s", UNIT_PER_SECOND, "Allocations that it served because another node was full.", \
          RATE(NUMA_MISSES), .priority = 5) \
    FIELD(numa, overflows_per_s, "OVERFLOW/s", UNIT_PER_SECOND, "Allocations meant for it that another node served.", \
          RATE(NUMA_FOREIGN), .priority = 2, .role = USE_SATURATION, .alias = "numa_foreign") \
    FIELD(numa, cpu_list, "CPULIST", UNIT_TEXT, "The numbers of its CPUs.", CURRENT(NUMA_CPU_LIST), .priority = 5)
// clang-format on

DECLARE_TABLE(numa, NUMA_COLUMNS, NUMA_FIELDS);
