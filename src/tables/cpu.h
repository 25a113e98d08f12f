// A row for each online CPU. The key is {its number}.
#pragma once

#include "schema/schema.h"

// clang-format off
#define CPU_COLUMNS(COLUMN) \
    COLUMN(CPU_NUMBER,     "cpu",        LABEL,   RAW_PLAIN) \
    /* In the order of /proc/stat. User time includes guest, and nice includes guest_nice. */ \
    COLUMN(CPU_USER,       "user",       COUNTER, RAW_TICKS) \
    COLUMN(CPU_NICE,       "nice",       COUNTER, RAW_TICKS) \
    COLUMN(CPU_SYSTEM,     "system",     COUNTER, RAW_TICKS) \
    COLUMN(CPU_IDLE,       "idle",       COUNTER, RAW_TICKS) \
    COLUMN(CPU_IOWAIT,     "iowait",     COUNTER, RAW_TICKS) \
    COLUMN(CPU_IRQ,        "irq",        COUNTER, RAW_TICKS) \
    COLUMN(CPU_SOFTIRQ,    "softirq",    COUNTER, RAW_TICKS) \
    COLUMN(CPU_STEAL,      "steal",      COUNTER, RAW_TICKS) \
    COLUMN(CPU_GUEST,      "guest",      COUNTER, RAW_TICKS) \
    COLUMN(CPU_GUEST_NICE, "guest_nice", COUNTER, RAW_TICKS) \
    COLUMN(CPU_FREQUENCY,         "frequency",         LABEL,   RAW_THOUSANDS) \
    COLUMN(CPU_MAX_FREQUENCY,     "max_frequency",     LABEL,   RAW_THOUSANDS) \
    COLUMN(CPU_FREQUENCY_LIMIT,   "frequency_limit",   LABEL,   RAW_THOUSANDS) \
    COLUMN(CPU_CORE_HOT_TIME,     "core_hot_time",     COUNTER, RAW_MILLISECONDS) \
    COLUMN(CPU_PACKAGE_HOT_TIME,  "package_hot_time",  COUNTER, RAW_MILLISECONDS) \
    COLUMN(CPU_CORE_POWER_HITS,   "core_power_hits",   COUNTER, RAW_PLAIN) \
    COLUMN(CPU_PACKAGE_POWER_HITS, "package_power_hits", COUNTER, RAW_PLAIN) \
    COLUMN(CPU_CORE_THROTTLES,    "core_throttles",    COUNTER, RAW_PLAIN) \
    COLUMN(CPU_PACKAGE_THROTTLES, "package_throttles", COUNTER, RAW_PLAIN) \
    /* Hardware counters, in pairs. One column says nothing alone: a pair counts part of the time. */ \
    COLUMN(CPU_CYCLES,           "cycles",           COUNTER, RAW_PLAIN) \
    COLUMN(CPU_INSTRUCTIONS,     "instructions",     COUNTER, RAW_PLAIN) \
    COLUMN(CPU_BRANCHES,         "branches",         COUNTER, RAW_PLAIN) \
    COLUMN(CPU_BRANCH_MISSES,    "branch_misses",    COUNTER, RAW_PLAIN) \
    COLUMN(CPU_CACHE_REFERENCES, "cache_references", COUNTER, RAW_PLAIN) \
    COLUMN(CPU_CACHE_MISSES,     "cache_misses",     COUNTER, RAW_PLAIN)

#define FROM_HARDWARE .needs = DETAIL_HARDWARE_COUNTERS, .source = "hardware counters"

#define CPU_FIELDS(FIELD) \
    FIELD(cpu, cpu, "CPU", UNIT_ID, "The CPU's number.", \
          CURRENT(CPU_NUMBER), .priority = 1) \
    FIELD(cpu, busy_pct, "BUSY%", UNIT_PERCENT, "All time but idle, iowait and steal.", \
          FORMULA(share), OF(CPU_USER, CPU_NICE, CPU_SYSTEM, CPU_IRQ, CPU_SOFTIRQ, CPU_GUEST, CPU_GUEST_NICE), \
          .priority = 1, .role = USE_UTILIZATION) \
    FIELD(cpu, user_pct, "USER%", UNIT_PERCENT, "Running programs, without niced ones and guests.", \
          FORMULA(share), OF(CPU_USER), .priority = 2, .alias = "%usr") \
    FIELD(cpu, nice_pct, "NICE%", UNIT_PERCENT, "Running programs at a lowered priority.", \
          FORMULA(share), OF(CPU_NICE), .priority = 5, .alias = "%nice") \
    FIELD(cpu, system_pct, "SYS%", UNIT_PERCENT, "Running the kernel, outside interrupts.", \
          FORMULA(share), OF(CPU_SYSTEM), .priority = 2, .alias = "%sys") \
    FIELD(cpu, iowait_pct, "IOWAIT%", UNIT_PERCENT, "Idle while one of its tasks waits for I/O.", \
          FORMULA(share), OF(CPU_IOWAIT), .priority = 3, .alias = "%iowait") \
    FIELD(cpu, irq_pct, "IRQ%", UNIT_PERCENT, "Serving hardware interrupts.", \
          FORMULA(share), OF(CPU_IRQ), .priority = 4, .alias = "%irq") \
    FIELD(cpu, softirq_pct, "SOFT%", UNIT_PERCENT, "Serving software interrupts.", \
          FORMULA(share), OF(CPU_SOFTIRQ), .priority = 4, .alias = "%soft") \
    FIELD(cpu, interrupt_pct, "INTR%", UNIT_PERCENT, "Serving hardware and software interrupts together.", \
          FORMULA(share), OF(CPU_IRQ, CPU_SOFTIRQ)) \
    FIELD(cpu, steal_pct, "STEAL%", UNIT_PERCENT, "Wanting to run while the hypervisor ran something else.", \
          FORMULA(share), OF(CPU_STEAL), .priority = 3, .role = USE_SATURATION, .alias = "%steal") \
    FIELD(cpu, guest_pct, "GUEST%", UNIT_PERCENT, "Running virtual machines, niced ones too.", \
          FORMULA(share), OF(CPU_GUEST, CPU_GUEST_NICE), .priority = 6, .alias = "%guest") \
    FIELD(cpu, idle_pct, "IDLE%", UNIT_PERCENT, "Idle with no I/O outstanding.", \
          FORMULA(share), OF(CPU_IDLE), .priority = 5, .alias = "%idle") \
    FIELD(cpu, frequency_hertz, "FREQ", UNIT_HERTZ, "Its clock frequency.", \
          CURRENT(CPU_FREQUENCY), .source = "/sys/devices/system/cpu/cpuN/cpufreq") \
    FIELD(cpu, max_frequency_hertz, "MAXFREQ", UNIT_HERTZ, "The highest that it can reach.", \
          CURRENT(CPU_MAX_FREQUENCY), .source = "/sys/devices/system/cpu/cpuN/cpufreq") \
    FIELD(cpu, frequency_limit_hertz, "FREQLIM", UNIT_HERTZ, "The highest that the kernel allows it now.", \
          CURRENT(CPU_FREQUENCY_LIMIT), .source = "/sys/devices/system/cpu/cpuN/cpufreq") \
    FIELD(cpu, thermal_throttles, "HOT", UNIT_COUNT, "Times that heat slowed its core or package in this interval.", \
          DELTA(CPU_CORE_THROTTLES, CPU_PACKAGE_THROTTLES), .role = USE_ERRORS, \
          .source = "/sys/devices/system/cpu/cpuN/thermal_throttle") \
    FIELD(cpu, power_throttles, "POWER", UNIT_COUNT, "Times that a power limit slowed its core or package.", \
          DELTA(CPU_CORE_POWER_HITS, CPU_PACKAGE_POWER_HITS), \
          .source = "/sys/devices/system/cpu/cpuN/thermal_throttle") \
    FIELD(cpu, ipc, "IPC", UNIT_NUMBER, "Instructions for each cycle; well under 1, the CPU mostly stalls.", \
          RATIO(CPU_INSTRUCTIONS), PER(CPU_CYCLES), FROM_HARDWARE) \
    FIELD(cpu, branch_miss_pct, "BRMISS%", UNIT_PERCENT, "The share of branches that were mispredicted.", \
          RATIO(CPU_BRANCH_MISSES), PER(CPU_BRANCHES), FROM_HARDWARE) \
    FIELD(cpu, cache_miss_pct, "CAMISS%", UNIT_PERCENT, "The share of cache references that missed.", \
          RATIO(CPU_CACHE_MISSES), PER(CPU_CACHE_REFERENCES), FROM_HARDWARE)
// clang-format on

DECLARE_TABLE(cpu, CPU_COLUMNS, CPU_FIELDS);
