// What the rules found, most important first, and who causes it.
#pragma once

#include "schema/schema.h"

typedef enum Severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_CRITICAL } Severity;

// What to look at next.
typedef enum NextStep {
    NEXT_SCREEN, // the screen of the finding's kind
    NEXT_PROFILE,
    NEXT_WAITS,
    NEXT_THIEVES,
    NEXT_DISK_LATENCY,
    NEXT_WHY,
    NEXT_LEAKS,
    NEXT_STEP_COUNT
} NextStep;

// clang-format off
#define FINDING_COLUMNS(COLUMN) \
    COLUMN(FINDING_ID,           "id",           TEXT,  RAW_PLAIN) \
    COLUMN(FINDING_SEVERITY,     "severity",     LABEL, RAW_PLAIN) \
    COLUMN(FINDING_SUBJECT,      "subject",      TEXT,  RAW_PLAIN) \
    /* The path of the cgroup, where the subject is one. */ \
    COLUMN(FINDING_CGROUP,       "cgroup",       TEXT,  RAW_PLAIN) \
    /* A hash of the key of the subject's row; 0 without one. */ \
    COLUMN(FINDING_ABOUT,        "about",        LABEL, RAW_PLAIN) \
    /* As the rule put it, and with its age where it is only being held. */ \
    COLUMN(FINDING_SENTENCE,     "sentence",     TEXT,  RAW_PLAIN) \
    COLUMN(FINDING_SUMMARY,      "summary",      TEXT,  RAW_PLAIN) \
    COLUMN(FINDING_EVIDENCE,     "evidence",     TEXT,  RAW_PLAIN) \
    COLUMN(FINDING_NEXT,         "next",         TEXT,  RAW_PLAIN) \
    /* A NextStep, and the process that it is taken on, if any. */ \
    COLUMN(FINDING_ACTION,       "action",       LABEL, RAW_PLAIN) \
    COLUMN(FINDING_ACTION_PID,   "action_pid",   LABEL, RAW_PLAIN) \
    COLUMN(FINDING_ACTION_START, "action_start", LABEL, RAW_TICKS) \
    COLUMN(FINDING_COMMAND,      "command",      TEXT,  RAW_PLAIN) \
    COLUMN(FINDING_CULPRITS,     "culprits",     ROWS,  RAW_PLAIN) \
    COLUMN(FINDING_VICTIMS,      "victims",      ROWS,  RAW_PLAIN) \
    COLUMN(FINDING_CAUSE,        "cause",        TEXT,  RAW_PLAIN) \
    /* Whether the blame is a guess from what fits. */ \
    COLUMN(FINDING_IS_INFERRED,  "is_inferred",  LABEL, RAW_PLAIN) \
    /* Whether it rests on a trace of who uses what, which overrules what was guessed before. */ \
    COLUMN(FINDING_IS_TRACED,    "is_traced",    LABEL, RAW_PLAIN) \
    /* How bad it is, beside others of its kind and severity. */ \
    COLUMN(FINDING_MAGNITUDE,    "magnitude",    REAL,  RAW_PLAIN) \
    /* Whether it rests on a message in the kernel's log. */ \
    COLUMN(FINDING_IS_LOGGED,    "is_logged",    LABEL, RAW_PLAIN) \
    /* Whether it was nothing after all if it ends. */ \
    COLUMN(FINDING_IS_TENTATIVE, "is_tentative", LABEL, RAW_PLAIN) \
    /* Whether it is ignored, or concerns no task of the scope. */ \
    COLUMN(FINDING_IS_LEFT_OUT,  "is_left_out",  LABEL, RAW_PLAIN) \
    /* Tells apart several of one kind on one subject. */ \
    COLUMN(FINDING_VARIANT,      "variant",      LABEL, RAW_PLAIN) \
    /* The start of the first interval that showed it, and the end of the last: */ \
    /* since boot, on the wall clock, and as text. */ \
    COLUMN(FINDING_BEGAN,        "began",        LABEL, RAW_NANOSECONDS) \
    COLUMN(FINDING_SEEN,         "seen",         LABEL, RAW_NANOSECONDS) \
    COLUMN(FINDING_FROM,         "from",         LABEL, RAW_NANOSECONDS) \
    COLUMN(FINDING_TO,           "to",           LABEL, RAW_NANOSECONDS) \
    COLUMN(FINDING_STARTED,      "started",      TEXT,  RAW_PLAIN) \
    COLUMN(FINDING_ENDED,        "ended",        TEXT,  RAW_PLAIN)

#define FINDING_FIELDS(FIELD) \
    FIELD(finding, id, "FINDING", UNIT_TEXT, "The kind of finding, such as disk.saturated.", \
          CURRENT(FINDING_ID), .priority = 1) \
    FIELD(finding, severity, "SEVERITY", UNIT_TEXT, "One of note, warning and critical.", \
          TEXT_FORMULA(severity_name), .priority = 1) \
    FIELD(finding, subject, "SUBJECT", UNIT_TEXT, "The device, container, cgroup, mount or task that it is about.", \
          CURRENT(FINDING_SUBJECT), .priority = 2) \
    FIELD(finding, cgroup, "CGROUP", UNIT_TEXT, "The subject's path, if it is a container, pod or other cgroup.", \
          CURRENT(FINDING_CGROUP)) \
    FIELD(finding, summary, "SUMMARY", UNIT_TEXT, "What is wrong and who causes it, in plain words.", \
          CURRENT(FINDING_SUMMARY), .priority = 1) \
    FIELD(finding, evidence, "EVIDENCE", UNIT_TEXT, "The figures that show it.", \
          CURRENT(FINDING_EVIDENCE)) \
    FIELD(finding, next, "NEXT", UNIT_TEXT, "The next thing to do or run.", \
          CURRENT(FINDING_NEXT)) \
    FIELD(finding, culprits, "CULPRITS", UNIT_ROWS, "The processes that cause it, likeliest first.", \
          CURRENT(FINDING_CULPRITS)) \
    FIELD(finding, victims, "VICTIMS", UNIT_ROWS, "The processes that suffer from it, worst hit first.", \
          CURRENT(FINDING_VICTIMS)) \
    FIELD(finding, basis, "BASIS", UNIT_TEXT, "Whether the blame is measured, or only inferred from what fits.", \
          TEXT_FORMULA(basis_name)) \
    FIELD(finding, action, "ACTION", UNIT_TEXT, "What to look at next: screen, profile, waits, thieves, latency, why or leaks.", \
          TEXT_FORMULA(action_name)) \
    FIELD(finding, action_pid, "ON", UNIT_ID, "The process on which that is run.", \
          CURRENT(FINDING_ACTION_PID)) \
    FIELD(finding, command, "COMMAND", UNIT_TEXT, "The same as a command line.", \
          CURRENT(FINDING_COMMAND)) \
    FIELD(finding, started, "STARTED", UNIT_TEXT, "When this episode began, in RFC 3339.", \
          CURRENT(FINDING_STARTED)) \
    FIELD(finding, ended, "ENDED", UNIT_TEXT, "When it was last seen; unknown while it goes on.", \
          CURRENT(FINDING_ENDED)) \
    FIELD(finding, cause, "CAUSE", UNIT_TEXT, "The id of the finding of which this one is a symptom.", \
          CURRENT(FINDING_CAUSE)) \
    FIELD(finding, lasted_seconds, "LASTED", UNIT_SECONDS, "The time from when it was first seen to when it was last seen.", \
          CURRENT(FINDING_SEEN), LESS(FINDING_BEGAN)) \
    FIELD(finding, ago_seconds, "AGO", UNIT_SECONDS, "The time since it was last seen; 0 while it goes on.", \
          FORMULA(time_since_seen))

#define CULPRIT_COLUMNS(COLUMN) \
    COLUMN(CULPRIT_PID,        "pid",        LABEL, RAW_PLAIN) \
    COLUMN(CULPRIT_NAME,       "name",       TEXT,  RAW_PLAIN) \
    COLUMN(CULPRIT_CONTAINER,  "container",  TEXT,  RAW_PLAIN) \
    COLUMN(CULPRIT_POD,        "pod",        TEXT,  RAW_PLAIN) \
    COLUMN(CULPRIT_START_TIME, "start_time", LABEL, RAW_TICKS)

#define CULPRIT_FIELDS(FIELD) \
    FIELD(culprit, pid, "PID", UNIT_ID, "The process id.", CURRENT(CULPRIT_PID), .priority = 1) \
    FIELD(culprit, name, "NAME", UNIT_TEXT, "The process's name.", CURRENT(CULPRIT_NAME), .priority = 1) \
    FIELD(culprit, container, "CONTAINER", UNIT_TEXT, "The container that it is in.", CURRENT(CULPRIT_CONTAINER)) \
    FIELD(culprit, pod, "POD", UNIT_TEXT, "The pod that it is in.", CURRENT(CULPRIT_POD)) \
    FIELD(culprit, start_seconds, "START", UNIT_SECONDS, \
          "When it started, counted from boot; with the pid it identifies the process.", CURRENT(CULPRIT_START_TIME))
// clang-format on

DECLARE_TABLE(finding, FINDING_COLUMNS, FINDING_FIELDS);
DECLARE_TABLE(culprit, CULPRIT_COLUMNS, CULPRIT_FIELDS);
