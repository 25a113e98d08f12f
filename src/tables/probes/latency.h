// What usetop latency timed: in all, by thread or disk, and the slowest events.
#pragma once

#include "tables/probes/durations.h"

// clang-format off
#define OVERALL_COLUMNS(COLUMN) \
    DURATION_COLUMNS(COLUMN, OVERALL) \
    COLUMN(OVERALL_UNMATCHED_STARTS, "unmatched_starts", GAUGE, RAW_PLAIN) \
    COLUMN(OVERALL_UNMATCHED_ENDS,   "unmatched_ends",   GAUGE, RAW_PLAIN) \
    COLUMN(OVERALL_LOST,             "lost",             GAUGE, RAW_PLAIN)

#define OVERALL_FIELDS(FIELD) \
    DURATION_FIELDS(FIELD, latency_total, OVERALL) \
    FIELD(latency_total, unmatched_starts, "NO-END", UNIT_COUNT, "Starts that had no end, or none yet.", \
          CURRENT(OVERALL_UNMATCHED_STARTS), .priority = 2) \
    FIELD(latency_total, unmatched_ends, "NO-START", UNIT_COUNT, "Ends whose start was not seen.", \
          CURRENT(OVERALL_UNMATCHED_ENDS), .priority = 2) \
    FIELD(latency_total, lost_events, "LOST", UNIT_COUNT, "Events that the probe could not take; a note says why.", \
          CURRENT(OVERALL_LOST), .priority = 2)

#define LATENCY_COLUMNS(COLUMN) \
    COLUMN(LATENCY_PID,  "pid",  LABEL, RAW_PLAIN) \
    COLUMN(LATENCY_TID,  "tid",  LABEL, RAW_PLAIN) \
    COLUMN(LATENCY_NAME, "name", TEXT,  RAW_PLAIN) \
    DURATION_COLUMNS(COLUMN, LATENCY)

#define LATENCY_FIELDS(FIELD) \
    FIELD(latency, pid, "PID", UNIT_ID, "The thread's process.", \
          CURRENT(LATENCY_PID), .priority = 3) \
    FIELD(latency, tid, "TID", UNIT_ID, "The thread in which the events ended; unknown for a disk.", \
          CURRENT(LATENCY_TID), .priority = 1) \
    DURATION_FIELDS(FIELD, latency, LATENCY) \
    FIELD(latency, name, "NAME", UNIT_TEXT, "The name of the thread or disk.", \
          CURRENT(LATENCY_NAME), .priority = 1)

#define SLOW_EVENT_COLUMNS(COLUMN) \
    COLUMN(SLOW_EVENT_DURATION, "duration", GAUGE, RAW_NANOSECONDS) \
    COLUMN(SLOW_EVENT_START,    "start",    LABEL, RAW_NANOSECONDS) \
    COLUMN(SLOW_EVENT_PID,      "pid",      LABEL, RAW_PLAIN) \
    COLUMN(SLOW_EVENT_TID,      "tid",      LABEL, RAW_PLAIN) \
    COLUMN(SLOW_EVENT_NAME,     "name",     TEXT,  RAW_PLAIN) \
    COLUMN(SLOW_EVENT_TEXT,     "text",     TEXT,  RAW_PLAIN)

#define SLOW_EVENT_FIELDS(FIELD) \
    FIELD(slow_event, duration_seconds, "SLOWEST", UNIT_SECONDS, "How long it took.", \
          CURRENT(SLOW_EVENT_DURATION), .priority = 1) \
    FIELD(slow_event, start_seconds, "AT", UNIT_SECONDS, "When it began, counted from the start of the probe.", \
          CURRENT(SLOW_EVENT_START), .priority = 2) \
    FIELD(slow_event, pid, "PID", UNIT_ID, "Its process.", \
          CURRENT(SLOW_EVENT_PID)) \
    FIELD(slow_event, tid, "TID", UNIT_ID, "The thread in which it ended.", \
          CURRENT(SLOW_EVENT_TID), .priority = 2) \
    FIELD(slow_event, name, "NAME", UNIT_TEXT, "The name of the thread or disk.", \
          CURRENT(SLOW_EVENT_NAME), .priority = 3) \
    FIELD(slow_event, text, "TEXT", UNIT_TEXT, "The arguments that --text names, or a disk request's kind and size.", \
          CURRENT(SLOW_EVENT_TEXT), .priority = 1)
// clang-format on

DECLARE_TABLE(latency_total, OVERALL_COLUMNS, OVERALL_FIELDS);
DECLARE_TABLE(latency, LATENCY_COLUMNS, LATENCY_FIELDS);
DECLARE_TABLE(slow_event, SLOW_EVENT_COLUMNS, SLOW_EVENT_FIELDS);
