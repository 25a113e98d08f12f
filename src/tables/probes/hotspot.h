// What a brief sample of the CPUs found: a row for each thing that one of the busiest processes
// did, and rows without a pid for the whole machine. Each one's rows come heaviest first.
#pragma once

#include "schema/schema.h"

// Recordings hold these numbers.
typedef enum CpuActivity {
    ACTIVITY_PROGRAM = 0,
    ACTIVITY_SYSTEM_CALL = 1,
    ACTIVITY_FAULT = 2,
    ACTIVITY_RECLAIM = 3,
    ACTIVITY_COMPACTION = 4,
    ACTIVITY_LOCK = 5,
    ACTIVITY_INTERRUPT = 6,
    ACTIVITY_OTHER_KERNEL = 7,
} CpuActivity;

constexpr size_t ACTIVITY_COUNT = ACTIVITY_OTHER_KERNEL + 1;

// clang-format off
#define HOTSPOT_COLUMNS(COLUMN) \
    COLUMN(HOTSPOT_PID,            "pid",            LABEL, RAW_PLAIN) \
    COLUMN(HOTSPOT_ACTIVITY,       "activity",       LABEL, RAW_PLAIN) \
    COLUMN(HOTSPOT_SYSTEM_CALL,    "system_call",    TEXT,  RAW_PLAIN) \
    COLUMN(HOTSPOT_SAMPLES,        "samples",        GAUGE, RAW_PLAIN) \
    COLUMN(HOTSPOT_SYMBOL,         "symbol",         TEXT,  RAW_PLAIN) \
    COLUMN(HOTSPOT_SYMBOL_SAMPLES, "symbol_samples", GAUGE, RAW_PLAIN) \
    /* Of the process, or the machine. The second is unknown where the kernel is not sampled. */ \
    COLUMN(HOTSPOT_ALL_SAMPLES,    "all_samples",    LABEL, RAW_PLAIN) \
    COLUMN(HOTSPOT_KERNEL_SAMPLES, "kernel_samples", LABEL, RAW_PLAIN)

#define HOTSPOT_FIELDS(FIELD) \
    FIELD(hotspot, pid, "PID", UNIT_ID, "The process, unless the row is for the whole machine.", \
          CURRENT(HOTSPOT_PID), .priority = 1) \
    FIELD(hotspot, activity, "ACTIVITY", UNIT_TEXT, \
          "One of program, system call, fault, reclaim, compaction, lock, interrupt and kernel.", \
          TEXT_FORMULA(activity_name), .priority = 1) \
    FIELD(hotspot, system_call, "CALL", UNIT_TEXT, "The system call in which that happened.", \
          CURRENT(HOTSPOT_SYSTEM_CALL), .priority = 2) \
    FIELD(hotspot, total_pct, "TOTAL%", UNIT_PERCENT, "Its share of the samples of the process or machine.", \
          RATIO(HOTSPOT_SAMPLES), PER(HOTSPOT_ALL_SAMPLES), .priority = 1) \
    FIELD(hotspot, symbol, "SYMBOL", UNIT_TEXT, "Its hottest function; for a lock, the one that takes it.", \
          CURRENT(HOTSPOT_SYMBOL), .priority = 1) \
    FIELD(hotspot, symbol_pct, "SELF%", UNIT_PERCENT, "That function's share of the same samples.", \
          RATIO(HOTSPOT_SYMBOL_SAMPLES), PER(HOTSPOT_ALL_SAMPLES), .priority = 2)
// clang-format on

DECLARE_TABLE(hotspot, HOTSPOT_COLUMNS, HOTSPOT_FIELDS);
