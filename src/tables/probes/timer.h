// What usetop timers saw expire.
#pragma once

#include "schema/schema.h"

// clang-format off
#define TIMER_COLUMNS(COLUMN) \
    COLUMN(TIMER_PERIOD,        "period",        LABEL, RAW_NANOSECONDS) \
    COLUMN(TIMER_REGULAR_SHARE, "regular_share", REAL,  RAW_PLAIN) \
    COLUMN(TIMER_SHORTEST,      "shortest",      LABEL, RAW_NANOSECONDS) \
    COLUMN(TIMER_LONGEST,       "longest",       LABEL, RAW_NANOSECONDS) \
    COLUMN(TIMER_COUNT,         "count",         GAUGE, RAW_PLAIN) \
    COLUMN(TIMER_AGO,           "ago",           LABEL, RAW_NANOSECONDS) \
    COLUMN(TIMER_RUN,           "run",           GAUGE, RAW_NANOSECONDS) \
    COLUMN(TIMER_LONGEST_RUN,   "longest_run",   LABEL, RAW_NANOSECONDS) \
    COLUMN(TIMER_KIND,          "kind",          TEXT,  RAW_PLAIN) \
    COLUMN(TIMER_PID,           "pid",           LABEL, RAW_PLAIN) \
    COLUMN(TIMER_OWNER,         "owner",         TEXT,  RAW_PLAIN) \
    COLUMN(TIMER_FUNCTION,      "function",      TEXT,  RAW_PLAIN)

#define TIMER_FIELDS(FIELD) \
    FIELD(timer, period_seconds, "PERIOD", UNIT_SECONDS, "The usual time between two expiries of one timer.", \
          CURRENT(TIMER_PERIOD), .priority = 1) \
    FIELD(timer, regular_pct, "REGULAR%", UNIT_PERCENT, "The share of those times within about 10% of the period.", \
          CURRENT(TIMER_REGULAR_SHARE), .priority = 1) \
    FIELD(timer, min_interval_seconds, "MIN", UNIT_SECONDS, "The shortest of them.", \
          CURRENT(TIMER_SHORTEST), .priority = 5) \
    FIELD(timer, max_interval_seconds, "MAX", UNIT_SECONDS, "The longest of them.", \
          CURRENT(TIMER_LONGEST), .priority = 5) \
    FIELD(timer, count, "COUNT", UNIT_COUNT, "The expiries of all the row's timers.", \
          CURRENT(TIMER_COUNT), .priority = 1) \
    FIELD(timer, ago_seconds, "AGO", UNIT_SECONDS, "The time since the last one.", \
          CURRENT(TIMER_AGO), .priority = 3) \
    FIELD(timer, run_seconds, "RUN", UNIT_SECONDS, "The time in the kernel's function, without that of a task that it wakes.", \
          CURRENT(TIMER_RUN)) \
    FIELD(timer, max_run_seconds, "MAX-RUN", UNIT_SECONDS, "The function's longest run.", \
          CURRENT(TIMER_LONGEST_RUN), .priority = 4) \
    FIELD(timer, kind, "KIND", UNIT_TEXT, "The kernel's timer, hrtimer or work; a task's sleep, timerfd, posix or itimer.", \
          CURRENT(TIMER_KIND), .priority = 2) \
    FIELD(timer, pid, "PID", UNIT_ID, "The owner's process; unknown for several that have exited.", \
          CURRENT(TIMER_PID), .priority = 2) \
    FIELD(timer, name, "OWNER", UNIT_TEXT, "The name of the thread that it serves.", \
          CURRENT(TIMER_OWNER), .priority = 1) \
    FIELD(timer, function, "FUNCTION", UNIT_TEXT, "The kernel's function that it calls.", \
          CURRENT(TIMER_FUNCTION), .priority = 1)
// clang-format on

DECLARE_TABLE(timer, TIMER_COLUMNS, TIMER_FIELDS);
