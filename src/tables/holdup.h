// What keeps tasks waiting: locks, full pipes and sockets that nobody serves, and who holds each.
//
// The key is {a hash of the object, a task's id}. The row with the id 0 stands for the object
// itself. Each holder has a row too, with what it waits for in turn, so rows make chains.
#pragma once

#include "schema/schema.h"
#include "tables/activity.h"

// Recordings hold these numbers.
typedef enum Contended {
    CONTENDED_LOCK = 0,
    CONTENDED_DATABASE_LOCK = 1,
    CONTENDED_BUFFER = 2,      // a pipe or socket whose writers are blocked
    CONTENDED_CONNECTIONS = 3, // those of one listener, with data that it does not read
    CONTENDED_ACCEPT_QUEUE = 4,
} Contended;

// clang-format off
#define HOLDUP_COLUMNS(COLUMN) \
    COLUMN(HOLDUP_PID,         "pid",         LABEL, RAW_PLAIN) \
    COLUMN(HOLDUP_TID,         "tid",         LABEL, RAW_PLAIN) \
    /* Under this name, a recording without arguments keeps only its first word. */ \
    COLUMN(HOLDUP_TITLE,       "command",     TEXT,  RAW_PLAIN) \
    COLUMN(HOLDUP_KIND,        "kind",        LABEL, RAW_PLAIN) \
    COLUMN(HOLDUP_OBJECT,      "object",      TEXT,  RAW_PLAIN) \
    /* For an object, since it has had waiters at every look. For a thread, since it last ran. */ \
    COLUMN(HOLDUP_LASTED,      "lasted",      LABEL, RAW_MILLISECONDS) \
    /* These three are an object's. A stalled waiter cannot go on at all. */ \
    COLUMN(HOLDUP_CONTENDED,   "contended",   LABEL, RAW_PLAIN) \
    COLUMN(HOLDUP_WAITERS,     "waiters",     GAUGE, RAW_PLAIN) \
    COLUMN(HOLDUP_STALLED,     "stalled",     LABEL, RAW_MILLISECONDS) \
    /* The last two are the key of the holder's row. */ \
    COLUMN(HOLDUP_HOLDER_PID,  "holder_pid",  LABEL, RAW_PLAIN) \
    COLUMN(HOLDUP_HOLDER_WAIT, "holder_wait", LABEL, RAW_PLAIN) \
    COLUMN(HOLDUP_HOLDER_TID,  "holder_tid",  LABEL, RAW_PLAIN) \
    COLUMN(HOLDUP_IS_INFERRED, "is_inferred", LABEL, RAW_PLAIN) \
    /* Only the holder can end this wait. */ \
    COLUMN(HOLDUP_IS_ENDLESS,  "is_endless",  LABEL, RAW_PLAIN) \
    /* An Awaiting. */ \
    COLUMN(HOLDUP_AWAITS,      "awaits",      LABEL, RAW_PLAIN) \
    /* For a listener's queues, the inode of its network namespace, or 0 for usetop's own. */ \
    COLUMN(HOLDUP_NAMESPACE,   "namespace",   LABEL, RAW_PLAIN)

#define HOLDUP_FIELDS(FIELD) \
    FIELD(holdup, pid, "PID", UNIT_ID, "The process that waits; unknown in the row of the object itself.", \
          CURRENT(HOLDUP_PID), .priority = 1) \
    FIELD(holdup, tid, "TID", UNIT_ID, "Its thread.", CURRENT(HOLDUP_TID), .priority = 3) \
    FIELD(holdup, waiters, "WAITERS", UNIT_COUNT, "The threads or connections that wait for the object.", \
          CURRENT(HOLDUP_WAITERS), .priority = 2) \
    FIELD(holdup, lasted_seconds, "LASTED", UNIT_SECONDS, \
          "For how long the object has had waiters, or the thread has not run.", \
          CURRENT(HOLDUP_LASTED), .priority = 2) \
    FIELD(holdup, holder_pid, "HOLDER", UNIT_ID, "The process that can end the wait.", \
          CURRENT(HOLDUP_HOLDER_PID), .priority = 1) \
    FIELD(holdup, holder_tid, "HOLDER-TID", UNIT_ID, "Its thread.", \
          CURRENT(HOLDUP_HOLDER_TID), .priority = 3) \
    FIELD(holdup, kind, "KIND", UNIT_TEXT, ACTIVITY_HELP, \
          TEXT_FORMULA(kind_name), .priority = 1) \
    FIELD(holdup, object, "OBJECT", UNIT_TEXT, "Which lock, pipe or socket.", \
          CURRENT(HOLDUP_OBJECT), .priority = 1) \
    FIELD(holdup, title, "TITLE", UNIT_TEXT, "A holder's command line, in which servers say what they do.", \
          CURRENT(HOLDUP_TITLE), .priority = 4)
// clang-format on

// What an idle holder is waiting for. Recordings hold these numbers.
typedef enum Awaiting {
    AWAITING_ANYTHING = 0,
    AWAITING_WORK = 1,
    AWAITING_TERMINAL = 2,
} Awaiting;

DECLARE_TABLE(holdup, HOLDUP_COLUMNS, HOLDUP_FIELDS);
