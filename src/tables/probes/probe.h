// The probes that are asked for, and how each one fares. The key is {the hash of the name}.
#pragma once

#include "model/snapshot.h"

// Recordings hold these numbers.
typedef enum ProbeState {
    PROBE_STARTING = 0,
    PROBE_RUNNING = 1,
    PROBE_ENDED = 2,
    PROBE_TARGET_EXITED = 3,
    PROBE_FAILED = 4,
} ProbeState;

// clang-format off
#define PROBE_COLUMNS(COLUMN) \
    COLUMN(PROBE_NAME,     "name",     TEXT,  RAW_PLAIN) \
    COLUMN(PROBE_TITLE,    "title",    TEXT,  RAW_PLAIN) \
    COLUMN(PROBE_RUN_ID,   "run_id",   LABEL, RAW_PLAIN) \
    COLUMN(PROBE_PID,      "pid",      LABEL, RAW_PLAIN) \
    COLUMN(PROBE_TID,      "tid",      LABEL, RAW_PLAIN) \
    COLUMN(PROBE_STATE,    "state",    LABEL, RAW_PLAIN) \
    COLUMN(PROBE_ELAPSED,  "elapsed",  LABEL, RAW_NANOSECONDS) \
    COLUMN(PROBE_PROGRESS, "progress", TEXT,  RAW_PLAIN) \
    COLUMN(PROBE_REASON,   "reason",   TEXT,  RAW_PLAIN)

#define PROBE_FIELDS(FIELD) \
    FIELD(probe, name, "PROBE", UNIT_TEXT, "The probe's name.", CURRENT(PROBE_NAME), .priority = 1) \
    FIELD(probe, pid, "PID", UNIT_ID, "The process that it watches, unless it watches the whole machine.", \
          CURRENT(PROBE_PID), .priority = 1) \
    FIELD(probe, state, "STATE", UNIT_TEXT, "One of starting, running, ended, target exited, and failed.", \
          TEXT_FORMULA(state_name), .priority = 1) \
    FIELD(probe, elapsed_seconds, "TIME", UNIT_SECONDS, "The time that its results cover.", \
          CURRENT(PROBE_ELAPSED), .priority = 1) \
    FIELD(probe, reason, "REASON", UNIT_TEXT, "Why it could not start.", \
          CURRENT(PROBE_REASON), .priority = 1)
// clang-format on

DECLARE_TABLE(probe, PROBE_COLUMNS, PROBE_FIELDS);

Key probe_key(const char *name);
// NULL where the snapshot has no such probe, or is NULL.
const Row *probe_row(const Snapshot *snapshot, const char *name);

static inline ProbeState probe_state_of(const Row *probe)
{
    return (ProbeState)row_number(probe, PROBE_STATE);
}
