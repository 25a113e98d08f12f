// A CPU profile as a whole, and by thread. Its functions and frames are in stacks.h.
#pragma once

#include "schema/schema.h"

// clang-format off
#define PROFILE_COLUMNS(COLUMN) \
    COLUMN(PROFILE_SAMPLES,        "samples",        GAUGE, RAW_PLAIN) \
    COLUMN(PROFILE_FREQUENCY,      "frequency",      LABEL, RAW_PLAIN) \
    COLUMN(PROFILE_TIME,           "time",           GAUGE, RAW_NANOSECONDS) \
    COLUMN(PROFILE_KERNEL_SAMPLES, "kernel_samples", GAUGE, RAW_PLAIN) \
    COLUMN(PROFILE_LOST_SAMPLES,   "lost_samples",   GAUGE, RAW_PLAIN) \
    COLUMN(PROFILE_CUT_STACKS,     "cut_stacks",     GAUGE, RAW_PLAIN)

#define PROFILE_FIELDS(FIELD) \
    FIELD(profile, samples, "SAMPLES", UNIT_COUNT, "The samples in the profile.", \
          CURRENT(PROFILE_SAMPLES), .priority = 1) \
    FIELD(profile, frequency_hertz, "FREQ", UNIT_HERTZ, "Samples for each second of CPU time.", \
          CURRENT(PROFILE_FREQUENCY), .priority = 2) \
    FIELD(profile, cpu_seconds, "TIME", UNIT_SECONDS, "The CPU time that the samples stand for.", \
          CURRENT(PROFILE_TIME), .priority = 1) \
    FIELD(profile, kernel_pct, "KERNEL%", UNIT_PERCENT, "The share of the samples in the kernel.", \
          RATIO(PROFILE_KERNEL_SAMPLES), PER(PROFILE_SAMPLES), .priority = 2) \
    FIELD(profile, lost_samples, "LOST", UNIT_COUNT, "Samples that the kernel dropped because its buffer was full.", \
          CURRENT(PROFILE_LOST_SAMPLES), .priority = 1) \
    FIELD(profile, cut_stacks, "CUT", UNIT_COUNT, "Samples whose stack could not be followed to its outermost frame.", \
          CURRENT(PROFILE_CUT_STACKS), .priority = 1)

#define SAMPLED_THREAD_COLUMNS(COLUMN) \
    COLUMN(SAMPLED_THREAD_PID,            "pid",            LABEL, RAW_PLAIN) \
    COLUMN(SAMPLED_THREAD_TID,            "tid",            LABEL, RAW_PLAIN) \
    COLUMN(SAMPLED_THREAD_NAME,           "name",           TEXT,  RAW_PLAIN) \
    COLUMN(SAMPLED_THREAD_SAMPLES,        "samples",        GAUGE, RAW_PLAIN) \
    COLUMN(SAMPLED_THREAD_KERNEL_SAMPLES, "kernel_samples", GAUGE, RAW_PLAIN) \
    COLUMN(SAMPLED_THREAD_ALL_SAMPLES,    "all_samples",    LABEL, RAW_PLAIN)

#define SAMPLED_THREAD_FIELDS(FIELD) \
    FIELD(sampled_thread, total_pct, "TOTAL%", UNIT_PERCENT, "The thread's share of the profile.", \
          RATIO(SAMPLED_THREAD_SAMPLES), PER(SAMPLED_THREAD_ALL_SAMPLES), .priority = 1) \
    FIELD(sampled_thread, samples, "SAMPLES", UNIT_COUNT, "Its samples.", \
          CURRENT(SAMPLED_THREAD_SAMPLES), .priority = 2) \
    FIELD(sampled_thread, kernel_pct, "KERNEL%", UNIT_PERCENT, "The share of its own samples in the kernel.", \
          RATIO(SAMPLED_THREAD_KERNEL_SAMPLES), PER(SAMPLED_THREAD_SAMPLES), .priority = 3) \
    FIELD(sampled_thread, pid, "PID", UNIT_ID, "Its process.", \
          CURRENT(SAMPLED_THREAD_PID), .priority = 2) \
    FIELD(sampled_thread, tid, "TID", UNIT_ID, "The thread's id.", \
          CURRENT(SAMPLED_THREAD_TID), .priority = 1) \
    FIELD(sampled_thread, name, "NAME", UNIT_TEXT, "Its latest name.", \
          CURRENT(SAMPLED_THREAD_NAME), .priority = 1)
// clang-format on

DECLARE_TABLE(profile, PROFILE_COLUMNS, PROFILE_FIELDS);
DECLARE_TABLE(sampled_thread, SAMPLED_THREAD_COLUMNS, SAMPLED_THREAD_FIELDS);
